"""Reading a verdict, a preference or a score out of a reply's text."""
