"""Reads and updates Beads, the task tracker, through `bd`. Without `bd`, it reads the tracker's export."""
