"""Finds the stored experience that bears on a task."""
