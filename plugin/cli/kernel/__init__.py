"""Runs `leadline run` and `leadline kernel`: the commands of the agent that Leadline brings with it."""
