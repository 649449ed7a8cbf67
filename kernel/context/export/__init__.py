"""Gathers all of a repository's context for `leadline context review` and the portal."""
