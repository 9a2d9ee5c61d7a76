"""A question is understood once, into a plan. Modes and writers work from that."""
