"""Learns from an agent's checked outcomes, and recalls what it learned when a task is similar."""
