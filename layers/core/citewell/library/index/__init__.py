"""Publishes segments, opens them for queries, and keeps a collection's storage in order."""
