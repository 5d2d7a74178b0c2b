"""Running judges: the workflows."""
