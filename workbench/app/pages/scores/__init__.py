"""Scores on a scale: the pages."""
