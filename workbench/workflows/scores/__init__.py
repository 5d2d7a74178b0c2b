"""Scores on a scale: the workflows."""
