"""Checks the tasks that are closed in Beads, and reopens one whose evidence is contradicted."""
