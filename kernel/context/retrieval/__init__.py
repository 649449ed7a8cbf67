"""Finds the facts that a task needs, and fits them into a token budget."""
