"""Reads text and JSON in the forms that people save them in, and writes files atomically."""

import json
import logging
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leadline.bridges.base.errors import LeadlineError

Json = dict[str, Any]

MAX_JSON_BYTES = 64 * 1024 * 1024
MAX_JSON_DEPTH = 64
# The JSON5 parser is pure Python, so it gets only files of a size that people edit by hand.
MAX_JSON5_CHARACTERS = 256 * 1024
# Each bracket or comma can cost 70 bytes once it is parsed.
MAX_JSON_PARTS = 5_000_000

_FENCE = re.compile(r"\s*+```(?:json[5c]?)?(\s.*)```\s*+", re.S | re.I)
_COMMENT = r"//[^\r\n]*+"
_COMMENTS_AND_COMMAS = re.compile(
    rf'("(?:[^"\\]++|\\.)*+"?)|{_COMMENT}|(?<=[\w"\]}}]),(?=(?:\s++|{_COMMENT})*+[\]}}])', re.S
)


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    mark: bytes
    """The byte order mark, which is not part of `text`."""


def decode_with_encoding(raw: bytes) -> Decoded:
    """Reads UTF-8, UTF-16 or UTF-32, with or without a byte order mark, or else Windows-1252.

    The encodings are tried in a fixed order, since detectors that guess by statistics misread short UTF-8.
    """
    from bs4 import UnicodeDammit

    logging.getLogger("bs4").setLevel(logging.ERROR)  # It warns of an empty file.
    # These codecs would write a second mark. One is needed for a file that is nothing but its mark.
    unwanted = ["utf-8-sig", "utf-32", *["utf-16"] * (len(raw) > 2)]
    tried = [json.detect_encoding(raw), "windows-1252", "latin-1"]
    found = UnicodeDammit(raw, user_encodings=tried, exclude_encodings=unwanted)
    mark = raw.removesuffix(found.detector.markup)
    return Decoded(found.unicode_markup or "", found.original_encoding or "utf-8", mark)


def decode(raw: bytes) -> str:
    return decode_with_encoding(raw).text


def parse_json(text: str, source: str) -> Any:
    """Parses JSON or JSON5 (comments, trailing commas, single quotes). `source` names the text in errors."""
    if not text.strip():
        raise LeadlineError(f"{source} is empty; it should hold JSON.")
    if len(text) > MAX_JSON_PARTS and sum(map(text.count, "[{,")) > MAX_JSON_PARTS:
        raise LeadlineError(f"{source} has more than the limit of {MAX_JSON_PARTS:,} brackets and commas; split it.")
    too_deep = LeadlineError(f"{source} is nested more than {MAX_JSON_DEPTH} levels deep.")
    try:
        value = _loads(fenced[1] if (fenced := _FENCE.fullmatch(text)) else text.lstrip("\ufeff"))
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise LeadlineError(f"{source} is not valid JSON: {error.msg} at {place}.") from None
    except ValueError as error:
        raise LeadlineError(f"{source} is not valid JSON: {error}") from None
    if nesting(value) > MAX_JSON_DEPTH:
        raise too_deep
    return value


def _loads(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as strict_error:
        # Comments and trailing commas are most of what people add, and this reads them a hundred times faster.
        with suppress(json.JSONDecodeError):
            return json.loads(_COMMENTS_AND_COMMAS.sub(r"\1 ", text), strict=False)
        if len(text) > MAX_JSON5_CHARACTERS:
            raise
        import json5

        try:
            return json5.loads(text)
        except ValueError:
            raise strict_error from None


def json_or_none(text: str | bytearray, **options: Any) -> Any:
    """Parses plain JSON that another program wrote, or returns None if it is not that. `options` go to `json.loads`."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, **options)
    return None


def nesting(value: object) -> int:
    depth, level = 0, [value]
    while level := [node for node in level if isinstance(node, dict | list)]:
        depth += 1
        level = [child for node in level for child in (node.values() if isinstance(node, dict) else node)]
    return depth


def read_json(path: Path, limit: int = MAX_JSON_BYTES) -> Any:
    try:
        if path.is_dir():
            raise LeadlineError(f"{path} is a folder; it should be a JSON file.")
        with path.open("rb") as stream:
            raw = stream.read(limit + 1)
    except OSError as error:
        raise LeadlineError(f"Cannot read {path}: {error.strerror}.") from None
    if len(raw) > limit:
        raise LeadlineError(f"{path} is larger than the limit of {limit // 2**20} MiB.")
    return parse_json(decode(raw), str(path))


def write_atomically(path: Path, text: str, mode: int = 0o600) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, indented_json(value))


def indented_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
