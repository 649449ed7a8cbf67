"""Parses the files of `docs/context/` and `.context-state/`, and reports what is wrong in them."""
