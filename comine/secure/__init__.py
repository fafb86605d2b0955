"""Two-party building blocks, secure against a semi-honest peer. Nothing here knows about patterns."""
