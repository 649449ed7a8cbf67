"""Reads source files and documents as outlines, in which comments and formatting leave no trace."""
