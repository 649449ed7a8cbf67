"""Fetching addresses that an agent chose."""
