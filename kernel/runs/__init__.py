"""Starts, stops, resumes and reports runs."""
