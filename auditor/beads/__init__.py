"""Beads, both ways: a task is not closed until its proof verifies."""
