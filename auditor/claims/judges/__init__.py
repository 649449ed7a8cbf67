"""Judges one claim against the receipts and the world. Judges never read the reply."""
