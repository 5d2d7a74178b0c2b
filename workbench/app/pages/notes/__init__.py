"""Reading traces, and grouping the notes on them."""
