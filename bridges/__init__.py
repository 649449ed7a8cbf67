"""Talks to the outside world: files, programs and services. Nothing here knows of hypotheses."""
