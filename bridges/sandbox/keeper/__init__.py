"""The small program that stands between Leadline and a command.

It starts for every command, in a bare interpreter, so it imports little, and its own modules only by relative name.
"""
