"""Comparing systems in pairs: the tables and queries."""
