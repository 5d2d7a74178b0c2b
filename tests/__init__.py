"""A real package, so that a stray `tests` installed by another distribution cannot shadow it."""
