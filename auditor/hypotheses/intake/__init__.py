"""Reads what models send. It accepts what is unambiguous, and otherwise says exactly what to send."""
