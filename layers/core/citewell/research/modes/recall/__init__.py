"""The recall mode."""
