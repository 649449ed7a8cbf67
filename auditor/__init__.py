"""Deciding what is true: hypotheses, checks, audit rules and incidents."""
