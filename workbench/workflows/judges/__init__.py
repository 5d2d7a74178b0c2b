"""Making, tuning and validating judges: the workflows."""
