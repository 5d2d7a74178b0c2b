"""Traces, batches and files: the workflows."""
