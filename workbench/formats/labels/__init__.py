"""Labels and recorded verdicts, as they come in the columns of a file."""
