"""The agent hosts that Leadline guards, one folder each."""
