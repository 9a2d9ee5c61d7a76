"""One search, and an answer from its best passages."""
