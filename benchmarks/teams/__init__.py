"""Simulated teams with a known truth, which use the product through its public names alone."""
