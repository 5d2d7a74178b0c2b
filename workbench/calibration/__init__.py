"""The statistics of a pass/fail judge."""
