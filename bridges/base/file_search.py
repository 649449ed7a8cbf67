"""Scans files and folders of any size in bounded memory, and walks a workspace without its caches and private paths."""

import contextlib
import hashlib
import os
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.base.expectation import Presence, presence
from leadline.bridges.base.files import decode, decode_with_encoding
from leadline.bridges.base.private_paths import PrivatePaths

MAX_BYTES = 2 * 1024**3
MAX_ENTRIES = 20_000
_CHUNK = 1024 * 1024
_BLANK = b" \t\r\n\v\f\0"
_VISIBLE_BYTE = re.compile(rb"[A-Za-z1-9]")
_OTHER_ENCODINGS = (
    *("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1250", "cp1251", "koi8-r", "shift_jis", "gb18030", "euc-kr", "big5"),
)
_INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060\0"
CACHES = frozenset(("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache"))
INSTALLED = frozenset((".git", "node_modules", ".venv", "venv", ".tox", "target"))


@dataclass(frozen=True)
class FileScan:
    blank: bool
    text: Presence
    sha256: str
    """The digest of what was read, which is the whole file only if `complete`."""
    start_sha256: str
    complete: bool


def scan_file(path: Path, *, text: str | None, whole_digest: bool) -> FileScan:
    """Scans a file, and stops once it knows whether it is blank and has `text`, unless `whole_digest` is set."""
    # Non-blocking, in case a pipe has taken the file's place since the caller looked.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb", buffering=0) as stream:
        size = os.fstat(stream.fileno()).st_size
        chunk = stream.read(min(size, _CHUNK))
        digest = hashlib.sha256(chunk)
        start_sha256, read = digest.hexdigest(), len(chunk)
        # No blank character has such a byte in any encoding, so most files need no decoding.
        blank = not _VISIBLE_BYTE.search(chunk) and all(one.isspace() or one in _INVISIBLE for one in decode(chunk))
        search = _Search(text or "", chunk)
        search.read(chunk, is_last=read >= size)
        while read < min(size, MAX_BYTES) and (whole_digest or blank or search.found is not Presence.WHOLE):
            if not (chunk := stream.read(_CHUNK)):
                break
            read += len(chunk)
            digest.update(chunk)
            blank = blank and not chunk.strip(_BLANK)
            search.read(chunk, is_last=read >= size)
    return FileScan(blank, search.found, digest.hexdigest(), start_sha256, complete=read >= size)


class _Search:
    """Looks for a text in each encoding that a file which begins with `start` may have."""

    def __init__(self, text: str, start: bytes) -> None:
        # The last line of a full chunk may be cut inside a character.
        whole = start if len(start) < _CHUNK else start.rpartition(b"\n")[0] or start
        is_utf_8 = not text or (b"\0" not in whole and decode_with_encoding(whole).encoding == "utf-8")
        self._encodings = ("utf-8",) if is_utf_8 else ("utf-8", *_OTHER_ENCODINGS)
        self._text, self._tail = text, b""
        self.found = Presence.ABSENT if text else Presence.WHOLE

    def read(self, chunk: bytes, *, is_last: bool) -> None:
        if self.found is Presence.WHOLE:
            return
        window = self._tail + chunk
        # What touches a cut is not whole. The windows overlap, so another has it in its middle.
        before, after = "a0" * bool(self._tail), "0a" * (not is_last)
        for encoding in self._encodings:
            if self.found < Presence.WHOLE and self._may_hold(window, encoding):
                text = before + window.decode(encoding, "replace") + after
                self.found = max(self.found, presence(self._text, text))
        self._tail = window[-(8 * len(self._text) + 256) :]

    def _may_hold(self, window: bytes, encoding: str) -> bool:
        """Spares decoding what lacks the text's longest word."""
        word = max(re.split(r'[\s":,/]', self._text), key=len)
        forms = {unicodedata.normalize(form, word).encode(encoding, "replace") for form in ("NFC", "NFD")}
        return any(form in window for form in forms) or (not word.isascii() and b"\\u" in window)


@dataclass(frozen=True)
class FolderScan:
    files: int
    size: int
    newest: float
    complete: bool


def scan_folder(path: Path) -> FolderScan:
    """Counts files at any depth. Links are not followed."""
    files, size, newest, seen, waiting = 0, 0, 0.0, 0, [str(path)]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if (seen := seen + 1) > MAX_ENTRIES:
                    return FolderScan(files, size, newest, complete=False)
                if entry.is_dir(follow_symlinks=False):
                    if os.access(entry.path, os.R_OK | os.X_OK):
                        waiting.append(entry.path)
                else:
                    with contextlib.suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        files, size, newest = files + 1, size + status.st_size, max(newest, status.st_mtime)
    return FolderScan(files, size, newest, complete=True)


def walk(
    folder: Path, private: PrivatePaths, workspace: Path, not_entered: Set[str] = INSTALLED
) -> Iterator[os.DirEntry[str]]:
    """Yields entries, the nearest first and then by name. Links and folders in `not_entered` are listed only."""
    pending = deque([str(folder)])
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.popleft()) as listing:
            for entry in sorted(listing, key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                may_be_private = is_folder or entry.name.startswith((".", "credentials", "token", "shadow"))
                if entry.name in CACHES or (may_be_private and private.hides(Path(entry.path), workspace)):
                    continue
                yield entry
                if is_folder and entry.name not in not_entered:
                    pending.append(entry.path)
