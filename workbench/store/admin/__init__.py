"""Invites and upkeep: the tables and queries."""
