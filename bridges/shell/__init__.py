"""Reads shell commands without running them."""

from leadline.bridges.shell.allow import is_allowed
from leadline.bridges.shell.simple_commands import program_of, simple_commands
from leadline.bridges.shell.syntax import UnreadableError

__all__ = ["UnreadableError", "is_allowed", "program_of", "simple_commands"]
