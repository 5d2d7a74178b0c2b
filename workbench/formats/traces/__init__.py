"""From rows to traces."""
