"""The arithmetic of ratings and G-Eval."""
