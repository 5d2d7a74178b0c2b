"""The time and memory of every feature, through the library, the command and the page."""
