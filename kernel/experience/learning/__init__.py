"""Turns checked outcomes into lessons, skills, notes and summaries."""
