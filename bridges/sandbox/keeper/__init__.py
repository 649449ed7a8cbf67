"""The keeper: a small program that starts a command for Leadline, confines it, and ends all that it started.

It starts for every command, in a bare interpreter, so it imports little, and its own modules only by relative name.
"""
