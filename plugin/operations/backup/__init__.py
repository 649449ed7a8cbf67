"""Backs a home up and restores it, while its service runs."""
