"""A seal: what a fact's row records, under `watched`, about each of its files as it was when it was confirmed.

It travels with the row, so it holds through a rebase or a squash, and in a clone that has no history.
"""

import hashlib
import re
from typing import NamedTuple

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.tree import ContextTree

VERSION = 1
"""Raise this when the same file could give another digest."""
_WRITTEN = re.compile(r"([0-9]{1,4}) ([0-9a-f]{12})(?: ([0-9a-f]{16}))?((?: [0-9]{1,9}\.[0-9]{1,4}\.[0-9a-f]{6})*)")


class FileSeal(NamedTuple):
    content: str
    """The start of git's ID for the file with Unix line ends, by which a clone may find that very version."""
    digest: str = ""
    """The hash of what is watched. It is empty for a binary file, and if another version of the rules made it."""
    anchors: tuple[str, ...] = ()
    """For each range of lines that is cited, in order, what finds it again."""

    def __str__(self) -> str:
        return " ".join(filter(None, (str(VERSION), self.content, self.digest, *self.anchors)))


def seals_of(fact: Fact) -> dict[str, FileSeal]:
    """Returns the seals by path. One that cannot be read is left out."""
    written, seals = fact.row.get("watched"), {}
    for path, text in written.items() if isinstance(written, dict) else ():
        if isinstance(text, str) and (found := _WRITTEN.fullmatch(text)):
            rest = (found[3] or "", tuple(found[4].split())) if int(found[1]) == VERSION else ("", ())
            seals[path] = FileSeal(found[2], *rest)
    return seals


def content_id(tree: ContextTree, path: str) -> str | None:
    try:
        raw = tree.read_bytes(path)
    except LeadlineError:
        return None
    if raw is None:
        return None
    unix = raw.replace(b"\r\n", b"\n")
    return hashlib.sha1(b"blob %d\0" % len(unix) + unix, usedforsecurity=False).hexdigest()[:12]
