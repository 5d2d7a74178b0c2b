"""The use cases, written once for pages, CLI and library."""
