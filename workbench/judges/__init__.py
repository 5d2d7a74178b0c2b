"""What a judge asks, and how it reads the reply."""
