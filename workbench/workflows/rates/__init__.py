"""Pass rates, audits, gates and reports: the workflows."""
