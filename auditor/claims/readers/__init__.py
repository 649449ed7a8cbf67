"""Readers turn a reply into claims. They never see the tool record."""
