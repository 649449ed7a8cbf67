"""Reaches language models through one small interface."""
