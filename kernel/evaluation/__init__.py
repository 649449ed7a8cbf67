"""Measures whether experience carries over to a new task. Nothing else in the kernel may import this."""
