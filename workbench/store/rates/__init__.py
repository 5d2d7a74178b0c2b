"""Pass rates, audits, gates and reports: the tables and queries."""
