"""Streams the records of another program's JSON Lines file, which may be compressed with gzip or Zstandard."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Callable, Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from leadline.bridges.base.files import Json, json_or_none

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD = 32 * 2**20
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"\x28\xb5": zstd.open}
_BROKEN = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)
# JavaScript leaves half of an emoji behind where it cuts a text, and Python cannot encode that.
_HALF_A_PAIR = re.compile(r"\\ud(?:[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]\w\w\\ud)[c-f]\w\w)", re.I)


def record_in(text: str) -> Json | None:
    found = json_or_none(_HALF_A_PAIR.sub(r"\\ufffd", text) if "\\ud" in text else text)
    return found if isinstance(found, dict) else None


def records(source: Path | bytes) -> Generator[tuple[int, Json | None]]:
    """Yields each line's number and record, with None for a line that is torn or too long. May raise OSError."""
    number = 0
    with ExitStack() as stack:
        file = io.BufferedReader(io.BytesIO(source)) if isinstance(source, bytes) else source.open("rb")
        stream: Any = stack.enter_context(file)
        if unpack := _UNPACKERS.get(stream.peek(2)[:2]):
            stream = stack.enter_context(unpack(stream))
        try:
            text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")
            stack.enter_context(text)
            while line := text.readline(MAX_RECORD):
                number += 1
                if len(line) < MAX_RECORD:
                    yield from () if line.isspace() else [(number, record_in(line.lstrip("\ufeff")))]
                    continue
                yield number, None
                while line and not line.endswith("\n"):
                    line = text.readline(2**20)
        except _BROKEN:
            yield number + 1, None
