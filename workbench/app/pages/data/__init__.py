"""Traces, batches and files: the pages."""
