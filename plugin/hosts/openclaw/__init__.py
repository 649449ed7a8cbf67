"""Adapts Leadline to the OpenClaw gateway."""
