"""Identities, mutual TLS and the stream between two sites: the only sockets in the library."""
