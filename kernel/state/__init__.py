"""Defines how a run is stored and configured, and where other parts plug into the kernel."""
