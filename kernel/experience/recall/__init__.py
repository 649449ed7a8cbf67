"""Finds the stored experience that is relevant to a task."""
