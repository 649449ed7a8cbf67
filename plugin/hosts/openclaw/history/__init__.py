"""Imports the history in the gateway's stores."""
