"""Decides what a run may touch, and manages its files and processes."""
