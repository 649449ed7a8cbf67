"""Backing a home up and restoring it, while its service runs."""
