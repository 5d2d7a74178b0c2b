"""Running judges: the tables and queries."""
