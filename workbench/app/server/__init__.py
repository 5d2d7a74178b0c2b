"""Starting the server, and deciding who may reach it."""
