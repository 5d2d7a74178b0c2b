"""The arithmetic of comparing systems."""
