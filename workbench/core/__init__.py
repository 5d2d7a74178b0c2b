"""Records, estimates and errors that every layer shares."""
