"""Adapts Leadline to Claude Code."""
