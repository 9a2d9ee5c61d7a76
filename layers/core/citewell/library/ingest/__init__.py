"""From an accepted file to its stored text and vectors."""
