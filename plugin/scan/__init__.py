"""Finds the history on this machine, has it judged, and presents the result."""
