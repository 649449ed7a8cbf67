"""Reads on in a transcript that its host is still writing, so that a turn costs the same in a session of any age."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.json_lines import record_in
from leadline.plugin.hosts.hooked.bookmark import Bookmark

MOST_READ, _FIRST_READ = 32 * 2**20, 8 * 2**20
_CHECKED, _POLL_SECONDS = 256, 0.004


@dataclass(frozen=True)
class Stretch:
    data: bytes = b""
    """Whole lines."""
    end: int = 0
    check: int = 0
    follows_on: bool = False
    """It begins exactly at the bookmark."""


def size_of(path: Path) -> int:
    """A session that is not kept has a path, but no file."""
    return path.stat().st_size if path.is_file() else 0


def read_on(path: Path, bookmark: Bookmark | None, most: int | None = None) -> Stretch:
    """Returns the lines after the bookmark, or the last of them if they are over `most` bytes."""
    if not (size := size_of(path)):
        return Stretch()
    with path.open("rb") as file:

        def check_at(offset: int) -> int:
            file.seek(max(0, offset - _CHECKED))
            return zlib.crc32(file.read(min(offset, _CHECKED)))

        known = bookmark.offset if bookmark and bookmark.check == check_at(bookmark.offset) else 0
        start = file.seek(max(known, size - (most or (MOST_READ if known else _FIRST_READ))))
        data = file.read(size - start)
        last_line = data[data.rfind(b"\n") + 1 :]
        if last_line and record_in(last_line.decode(errors="replace")) is None:
            data = data.removesuffix(last_line)
        end = start + len(data)
        return Stretch(data.partition(b"\n")[2] if start > known else data, end, check_at(end), 0 < known == start)


def wait_until(path: Path, is_ready: Callable[[], bool], seconds: float) -> None:
    """Asks again each time that the file has grown."""
    deadline, asked_at = time.monotonic() + seconds, -1
    while time.monotonic() < deadline:
        if (size := size_of(path)) != asked_at and is_ready():
            return
        asked_at = size
        time.sleep(_POLL_SECONDS)
