"""Standing questions, and the events that say how their answers changed."""
