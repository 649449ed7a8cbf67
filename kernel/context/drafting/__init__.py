"""Drafts facts from a repository's code and documents, for a person to accept."""
