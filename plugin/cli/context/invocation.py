"""Parses the flags of one command, and prints its output."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.base.text import one_line, plain
from leadline.kernel.context.tree import ContextTree, find_root, from_folder
from leadline.plugin.cli import output
from leadline.plugin.cli.context.commands import ContextCommand

_ALIASES = {"agent": "agents"}
_PATH_FLAGS = ("paths", "files", "src")
_LARGEST_NUMBER = 10**9


class UsageError(LeadlineError):
    """An error that is shown with the command's usage line."""


class Invocation:
    def __init__(self, command: ContextCommand, words: list[str]) -> None:
        self.tree = ContextTree(find_root(Path.cwd()))
        self.positional: list[str] = []
        self._values: dict[str, list[str]] = {}
        self._read(command.placeholders, [word.encode(errors="replace").decode() for word in words])
        if lacking := [f"--{name}" for name in command.required if not self.text(name).strip(", ")]:
            raise UsageError(f"{command.name} needs {', '.join(lacking)}.")

    def _read(self, placeholders: dict[str, str], words: list[str]) -> None:
        while words:
            word = words.pop(0)
            if not word.startswith("--"):
                self.positional.append(word)
                continue
            name, is_joined, value = word[2:].partition("=")
            name = _ALIASES.get(name, name)
            if name not in placeholders:
                warn(f"{one_line('--' + name, 40)} is not a flag of this command, and is ignored")
                words = words[1:] if words and not is_joined and not words[0].startswith("--") else words
            elif not placeholders[name]:
                self._values[name] = [] if value.lower() in ("false", "no", "0") else [name]
            else:
                # A value may start with dashes, unless it is one of this command's own flags.
                if not is_joined and (not words or (words[0].startswith("--") and words[0][2:] in placeholders)):
                    raise UsageError(f"--{name} needs a value.")
                self._values.setdefault(name, []).append(value if is_joined else words.pop(0))

    def has(self, name: str) -> bool:
        return bool(self._values.get(name))

    def text(self, name: str, default: str = "") -> str:
        return (self._values[name][-1].strip() if self.has(name) else "") or default

    def items(self, name: str) -> list[str]:
        """Returns the comma-separated values of a flag, which may also be repeated."""
        items = [item for value in self._values.get(name, ()) for part in value.split(",") if (item := part.strip())]
        return [from_folder(self.tree, Path.cwd(), item) for item in items] if name in _PATH_FLAGS else items

    def number(self, name: str) -> int | None:
        if not self.has(name):
            return None
        digits = self.text(name)
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 10 and 0 < int(digits) <= _LARGEST_NUMBER):
            raise UsageError(f'--{name} should be a whole number from 1 to {_LARGEST_NUMBER:,}, not "{digits[:40]}".')
        return int(digits)

    def emit(self, document: object, text: str | Callable[[], str] | None = None) -> None:
        """Prints the text, or the JSON if that was asked for. Without `text`, it always prints JSON."""
        if text is None:
            write(json.dumps(mask_all(document), ensure_ascii=False, indent=2 if sys.stdout.isatty() else None))
        else:
            output.emit(document, text)


def has_person() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not output.wants_json()


def write(text: str) -> None:
    """Prints the text unchanged, since a budget was measured on it."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{text}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def warn(message: str) -> None:
    print(f"leadline: warning: {plain(mask(message))}", file=sys.stderr)
