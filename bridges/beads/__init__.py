"""Beads, the task tracker: through `bd`, or read-only from its export."""
