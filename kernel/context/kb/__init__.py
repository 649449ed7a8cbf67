"""Lessons that leave the repository, through cq."""
