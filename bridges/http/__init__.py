"""Fetches addresses that an agent chose."""
