"""The kinds of claim. Each module exports `judge`."""
