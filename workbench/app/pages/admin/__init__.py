"""Invites and upkeep: the pages."""
