"""Writing an answer from evidence, and checking its citations."""
