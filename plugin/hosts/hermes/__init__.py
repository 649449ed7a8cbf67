"""Adapts Leadline to Hermes Agent."""
