"""Edits managed blocks in the user's files. The markers are Barry Cache's, so that either tool finds the block."""

import hashlib
import re

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.context.tree import CACHE, SETTINGS, STATE

START, END = "<!-- barry-cache:start -->", "<!-- barry-cache:end -->"
_IGNORED = (f"{STATE}/", f"{CACHE}/", f"{SETTINGS}/")
_MARKER = re.compile(rf"^\ufeff?[ \t]*({START}|{END})[ \t]*\r?$\n?", re.M)
_STAMP = re.compile(r"<!-- Written by `leadline context init` \(v1 ([0-9a-f]{12})\)[^\n]*-->")


def _span(text: str) -> tuple[int, int] | None:
    """Returns the span between the first pair of markers. A start marker that has no end marker is ignored."""
    opened = None
    for marker in _MARKER.finditer(text):
        if marker[1] == START:
            opened = marker.end()
        elif opened is not None:
            return opened, marker.start()
    return None


def content_of(text: str) -> str | None:
    span = _span(text)
    return text[span[0] : span[1]].replace("\r\n", "\n") if span else None


def _with_block(text: str, content: str) -> str:
    end = "\r\n" if "\r\n" in text else "\n"
    if span := _span(text):
        return text[: span[0]] + content.replace("\n", end) + text[span[1] :]
    gap = "" if not text.strip() or text.endswith(end * 2) else end if text.endswith("\n") else end * 2
    return text + gap + f"{START}\n{content}{END}\n".replace("\n", end)


def _checksum(content: str) -> str:
    # Only the words count, since a Markdown formatter's new line breaks and bullets are not the user's edits.
    return hashlib.sha256(" ".join(re.findall(r"\w+", content)).encode()).hexdigest()[:12]


def is_ours(content: str) -> bool:
    return bool(_STAMP.search(content))


def with_instructions(text: str, instructions: str) -> str:
    existing = content_of(text) or ""
    if stamp := _STAMP.search(existing):
        if stamp[1] != _checksum(existing.replace(stamp[0], "")):
            raise LeadlineError("its managed block was edited; delete the block to get a fresh one")
        if stamp[1] == _checksum(instructions):
            return text
    note = (
        f"<!-- Written by `leadline context init` (v1 {_checksum(instructions)}). Edited, it is no longer updated. -->"
    )
    return _with_block(text, f"{note}\n{instructions}")


def with_ignores(text: str) -> str:
    """Adds the local folders to a .gitignore's block, keeping any lines that someone else added there."""
    existing = content_of(text) or ""
    lacking = [entry for entry in _IGNORED if entry not in existing.split()]
    return _with_block(text, existing + "".join(f"{entry}\n" for entry in lacking)) if lacking else text
