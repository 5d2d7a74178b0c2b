"""What people read and noted before any failure mode existed, and the groups of those notes."""
