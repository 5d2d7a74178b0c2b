"""Comparing systems in pairs: the pages."""
