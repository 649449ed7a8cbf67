"""Defines what the model can do. A tool is one file here and one entry in the registry."""
