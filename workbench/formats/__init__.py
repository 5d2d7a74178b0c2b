"""Files in and out. Other tools' field names stop here."""
