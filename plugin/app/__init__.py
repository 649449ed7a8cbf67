"""Wires the auditor, the kernel and the channels to one home and its configuration."""
