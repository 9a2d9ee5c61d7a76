"""A run's life, from its request to its stored result."""
