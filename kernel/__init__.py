"""Doing work and learning from it."""
