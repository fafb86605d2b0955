"""The two-site protocols. Each is written once, over a channel, a pattern space and a counter."""
