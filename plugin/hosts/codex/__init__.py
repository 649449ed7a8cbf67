"""Adapts Leadline to Codex."""
