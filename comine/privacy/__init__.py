"""Differential privacy: noise, accounting and the two mechanisms. Nothing here knows about sockets."""
