"""The ultra mode."""
