"""The protocols of a study. Each is written once, over a session, a pattern space and a counter."""
