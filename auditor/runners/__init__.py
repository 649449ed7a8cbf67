"""Reads what a test runner printed."""

from leadline.auditor.runners.reader import read_summaries, read_summary
from leadline.auditor.runners.summary import Summary

__all__ = ["Summary", "read_summaries", "read_summary"]
