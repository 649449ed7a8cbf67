"""Reads JSON Lines and the values in their rows. A bad row is reported and skipped, and the others are still read."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeGuard

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import MAX_JSON_DEPTH, Json, nesting
from leadline.kernel.context.tree import ContextTree

MAX_ROW_CHARACTERS = 256 * 1024
MAX_ISSUES = 10_000
SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T.+)?")


@dataclass(frozen=True)
class Issue:
    file: str
    message: str
    line: int | None = None
    diff: str = ""

    def to_json(self) -> Json:
        where = {"file": self.file, **({"line": self.line} if self.line else {})}
        return where | {"message": self.message} | ({"diff": self.diff} if self.diff else {})

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"


def read_rows(text: str, file: str, issues: list[Issue]) -> Iterator[tuple[int, Json]]:
    """Yields each object with its line number, and adds the problems of the other lines to `issues`."""
    earlier = len(issues)
    # Not splitlines(), which would also split at separators that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if len(issues) - earlier >= MAX_ISSUES:
            issues.append(Issue(file, f"after {MAX_ISSUES:,} problems, the rest of the file was not read", number))
            return
        if line := line.strip().lstrip("\ufeff"):
            try:
                yield number, parse_row(line)
            except LeadlineError as error:
                issues.append(Issue(file, str(error), number))


def rows_in(tree: ContextTree, file: str, issues: list[Issue]) -> list[tuple[int, Json]]:
    try:
        return list(read_rows(tree.read(file) or "", file, issues))
    except LeadlineError as error:
        issues.append(Issue(file, str(error)))
        return []


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def parse_row(line: str) -> Json:
    if len(line) > MAX_ROW_CHARACTERS:
        raise LeadlineError(f"the row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters")
    try:
        row = _DECODER.decode(line)
        if line.count("[") + line.count("{") > MAX_JSON_DEPTH and nesting(row) > MAX_JSON_DEPTH:
            raise RecursionError
    except json.JSONDecodeError as error:
        raise LeadlineError(f"invalid JSON: {error.msg} at column {error.colno}; write one object per line") from None
    except ValueError as error:
        raise LeadlineError(f"invalid JSON: {error}") from None
    except RecursionError:
        raise LeadlineError(f"the row is nested more than {MAX_JSON_DEPTH} levels deep") from None
    if not isinstance(row, dict):
        raise LeadlineError("the row should be a JSON object")
    return row


def is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip())


def is_texts(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def texts(value: Any) -> list[str]:
    """Returns the non-blank strings in a field that should hold one string or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if is_text(item)]


def parse_time(value: object) -> datetime | None:
    """Parses `YYYY-MM-DD`, or a timestamp that starts with it. A time without a zone is UTC."""
    if not isinstance(value, str) or not _DATE.fullmatch(value):
        return None
    try:
        parsed = datetime.fromisoformat(value.upper())
    except ValueError:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def one_of(flag: str, given: str, options: Sequence[str]) -> str:
    """Returns the option that `given` spells, ignoring case and the difference between `-` and `_`."""
    for option in options:
        if option.replace("_", "-") == given.strip().lower().replace("_", "-"):
            return option
    raise ChoiceError(f'{flag} should be one of {", ".join(options)}, not "{given[:40]}".', options)


class ChoiceError(LeadlineError):
    def __init__(self, message: str, options: Sequence[str]) -> None:
        super().__init__(message)
        self.options = list(options)
