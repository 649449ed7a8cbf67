"""Turns a reply into claims. Readers never see the tool record."""
