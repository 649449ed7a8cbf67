"""Keeps each agent's experience in a git repository that people can read and revert."""
