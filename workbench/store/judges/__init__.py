"""Making, tuning and validating judges: the tables and queries."""
