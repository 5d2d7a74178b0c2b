"""Judges, providers and the runner: the only network code."""
