"""What an agent has learned from checked outcomes, kept in a body that people can read, diff and revert."""
