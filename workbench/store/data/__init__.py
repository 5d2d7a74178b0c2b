"""Traces, batches and files: the tables and queries."""
