"""Transactions, FP-growth, candidates, counting and rules."""
