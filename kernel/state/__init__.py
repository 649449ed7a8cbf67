"""A run as it is stored and configured."""
