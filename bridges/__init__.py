"""The outside world. Nothing here knows of hypotheses."""
