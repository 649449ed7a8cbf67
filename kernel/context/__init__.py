"""Keeps facts about a repository, in Barry Cache's formats, and loads the few that a task needs."""
