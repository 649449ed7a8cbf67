"""Each agent's experience, wired to one home."""
