"""Reads git repositories that an agent controls, without running anything of theirs."""
