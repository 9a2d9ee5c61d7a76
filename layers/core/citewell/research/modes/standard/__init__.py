"""The standard mode."""
