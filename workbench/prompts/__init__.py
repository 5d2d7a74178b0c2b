"""The one renderer of judge prompts."""
