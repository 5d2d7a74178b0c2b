"""Failure modes, labels and the split: the commands."""
