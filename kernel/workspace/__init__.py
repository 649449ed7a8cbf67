"""A run while it is active: its files, its processes and what it may touch."""
