"""A cited report on a subject, a file or a whole collection."""
