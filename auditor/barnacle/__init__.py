"""Imports the records of Barnacle, the plugin that Leadline replaces."""
