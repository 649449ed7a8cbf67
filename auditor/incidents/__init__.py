"""Findings that last until they are resolved, and the messages about them."""
