"""Comparing systems in pairs: the workflows."""
