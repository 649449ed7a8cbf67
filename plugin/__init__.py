"""Connects Leadline to its users: the agent hosts, the service, /planner and the command line."""
