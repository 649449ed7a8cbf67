"""Judges "the tests pass" by the runs in the record."""
