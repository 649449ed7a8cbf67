"""Sets a repository up for context, as `leadline context init` does."""
