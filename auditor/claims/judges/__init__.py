"""Judges set one claim against the receipts and the world. They never read the reply."""
