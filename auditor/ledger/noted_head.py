"""Notes the head of the history in a file beside the ledger, so that a deleted or replaced ledger shows."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

Head = tuple[int, str]
_WIDTH = 96


class NotedHead:
    """It is written after a commit and not flushed, so a crash can leave it behind the ledger, but never ahead."""

    def __init__(self, ledger: Path) -> None:
        self._path = ledger.with_suffix(".head")

    def read(self) -> Head | None:
        with suppress(OSError, ValueError):
            version, seq, digest = self._path.read_text(encoding="ascii").strip().split(":")
            return (int(seq), digest) if version == "1" else None
        return None

    def advance(self, db: sqlite3.Connection, head: Head) -> None:
        """Notes a later head, unless the last one is lost: that must stay until an audit has reported it."""
        with suppress(sqlite3.Error):
            if not (noted := self.read()) or (noted[0] < head[0] and leads_through(db, noted)):
                self.write(head)

    def write(self, head: Head) -> None:
        # One write of a fixed width, so that a reader never sees half of it. On a full disk the old head stays.
        with suppress(OSError), os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as stream:
            stream.write(f"1:{head[0]}:{head[1]}".ljust(_WIDTH).encode())


def leads_through(db: sqlite3.Connection, head: Head) -> bool:
    """Tells whether the history has this entry, or had it before its start was pruned."""
    query = """SELECT 1 FROM history WHERE seq = ?1 AND hash = ?2 UNION ALL
        SELECT 1 FROM history WHERE kind = 'pruned' AND json_valid(data) AND json_extract(data, '$.upTo') >= ?1"""
    return not head[0] or bool(db.execute(query, head).fetchone())
