"""Making, tuning and validating judges: the pages."""
