"""Making, tuning and validating judges: the commands."""
