"""Matches a command against the operator's list.

It decides what may run with no sandbox, so it accepts a small grammar and does not trust a parser to match the shell.
"""

import re
import shlex
from collections.abc import Iterable

_TOKEN = re.compile(
    r"""(?P<quiet>[ \t]++(?:2>&1|[12]?>[ \t]*+/dev/null)(?=[ \t\n;|]|&&|\Z))
    |(?P<space>[ \t]++)
    |(?P<separator>&&|\|\||[;|\n])
    |(?P<word>(?:[\w@%+=:,./*?~-]|'[^']*+'|"[^"$`\\]*+")++)""",
    re.VERBOSE,
)


def is_allowed(command: str, entries: Iterable[str]) -> bool:
    """Returns whether the command is an entry, or each of its simple commands starts with an entry's words."""
    entries = [entry.strip() for entry in entries if entry.strip()]
    if command.strip() in entries:
        return True
    openings = [parts[0] for parts in map(_plain_commands, entries) if len(parts) == 1]
    commands = _plain_commands(command)
    return bool(commands) and all(any(words[: len(start)] == start for start in openings) for words in commands)


def _plain_commands(text: str) -> list[list[str]]:
    """Splits the text, or returns nothing if it holds an expansion, a redirection to a file or any other syntax."""
    commands: list[list[str]] = [[]]
    position = 0
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            return []
        if token["separator"]:
            commands.append([])
        elif token["word"]:
            commands[-1] += shlex.split(token["word"])
        position = token.end()
    return [words for words in commands if words]
