"""Compares two versions of a test suite by reading them. Nothing of the project is run."""
