"""Several searches that follow a chain of facts from file to file."""
