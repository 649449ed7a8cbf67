"""Reads what a reply claims and promises, and judges it by the tool record and the world."""
