"""Reads from a command's words whether it runs tests, and which."""
