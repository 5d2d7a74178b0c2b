"""Failure modes, labels and the split: the tables and queries."""
