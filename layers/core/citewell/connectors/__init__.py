"""Copies of git repositories, S3 prefixes and web sites, kept current."""
