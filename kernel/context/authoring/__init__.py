"""Writes packs, facts, decision records and changelogs."""
