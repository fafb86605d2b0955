"""Oblivious transfers: 128 from elliptic curves, and from those as many as a study needs."""
