"""Bias probes: the workflows."""
