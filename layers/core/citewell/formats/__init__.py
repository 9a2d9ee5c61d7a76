"""Turns a file's bytes into text and passages."""
