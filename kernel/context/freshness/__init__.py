"""Tells whether a fact still holds, from its sources and its evidence."""
