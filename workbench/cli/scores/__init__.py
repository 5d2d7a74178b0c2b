"""Scores on a scale: the commands."""
