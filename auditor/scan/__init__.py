"""Judges the history that agents already have, by its record alone. It stores nothing and alerts nobody."""
