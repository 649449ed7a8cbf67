"""Tells whether a workspace has changed."""

import contextlib
import hashlib
import os
import stat
from pathlib import Path

from leadline.bridges.base.file_search import CACHES, INSTALLED, walk
from leadline.bridges.base.private_paths import PrivatePaths

MAX_ENTRIES = 100_000
_MOST_READ, _LARGEST_READ = 3000, 128 * 1024
_INSTALLED_DEPTH = 3


class Fingerprints:
    """Hashes a folder. Small files count by their content, so writing the same thing again is no change."""

    def __init__(self, root: Path, private: PrivatePaths) -> None:
        self._root, self._private = root, private
        self._contents: dict[tuple[str, int, int], str] = {}

    def take(self) -> str:
        digest = hashlib.sha256()
        for number, entry in enumerate(walk(self._root, self._private, self._root)):
            if number > MAX_ENTRIES:
                return os.urandom(8).hex()  # Too large to tell, so it counts as changed.
            with contextlib.suppress(OSError):
                digest.update(ascii((entry.path, self._state(entry, number < _MOST_READ))).encode())
        return digest.hexdigest()[:16]

    def _state(self, entry: os.DirEntry[str], may_read: bool) -> object:
        status = entry.stat(follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode):
            return _outline(entry.path, _INSTALLED_DEPTH) if entry.name in INSTALLED else status.st_mode
        if not (may_read and stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_READ):
            return status.st_mode, status.st_size, status.st_mtime_ns
        key = entry.path, status.st_size, status.st_ctime_ns
        if key not in self._contents:
            self._contents[key] = hashlib.sha256(Path(entry.path).read_bytes()).hexdigest()
        return status.st_mode, self._contents[key]


def _outline(folder: str, depth: int) -> list[object]:
    """Lists enough of a folder to show that something was installed or committed."""
    with os.scandir(folder) as listing:
        entries = sorted((entry for entry in listing if entry.name not in CACHES), key=lambda entry: entry.name)
    seen: list[object] = []
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            seen.append((entry.name, entry.stat(follow_symlinks=False).st_mtime_ns))
        else:
            seen.append((entry.name, _outline(entry.path, depth - 1) if depth and len(entries) < 30 else None))
    return seen
