"""Everything in a repository's context, joined up for people to read."""
