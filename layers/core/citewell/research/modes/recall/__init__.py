"""Considers every file, and lists those that match."""
