"""A study's answer: as arrays, as stored bytes, and as the `Result` that users hold."""
