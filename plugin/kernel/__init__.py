"""The kernel, wired to one home."""
