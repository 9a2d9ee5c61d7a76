"""The table mode: the same facts out of every file, each with its quote."""
