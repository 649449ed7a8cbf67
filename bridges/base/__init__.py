"""Utilities that every layer uses: time, errors, files, text, secrets and processes."""
