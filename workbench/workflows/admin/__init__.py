"""Invites and upkeep: the workflows."""
