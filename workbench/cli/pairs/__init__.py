"""Comparing systems: the commands."""
