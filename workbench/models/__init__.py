"""Reaching a model. Nothing here knows what a reply means."""
