"""Leadline checks what AI agents claim against the world.

The public interfaces are the command line, the HTTP API and the report files. Every module is internal.
"""

__version__ = "0.2.0"
