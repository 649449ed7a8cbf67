"""Reads what a test runner printed."""

from leadline.bridges.test_output.registry import read_summaries, read_summary
from leadline.bridges.test_output.summary import Summary

__all__ = ["Summary", "read_summaries", "read_summary"]
