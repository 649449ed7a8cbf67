"""The append-only history. Each entry's hash covers the entry and the hash before it."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from leadline.auditor.ledger.meta import Meta
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json

AUDITOR = "auditor"
AGENT = "agent"
CHAINED_COLUMNS = "seq, at, kind, actor, hypothesis, agent, data, record, before, after"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def link(previous: str, columns: Sequence[object]) -> str:
    return hashlib.sha256("\x1f".join((previous, *map(str, columns))).encode(errors="replace")).hexdigest()


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    seq: int
    at: str
    kind: str
    actor: str
    hypothesis: str
    agent: str
    data: Json

    def to_json(self) -> Json:
        return {"seq": self.seq, "at": self.at, "kind": self.kind, "actor": self.actor, "data": self.data}


class History:
    def __init__(self, db: sqlite3.Connection, now: datetime) -> None:
        self._db, self._at = db, stamp(now)
        self._head: tuple[int, str] | None = None
        self._grown = False

    @property
    def head(self) -> tuple[int, str]:
        """The last entry's number and hash. It is kept apart from the entries, so that a cut tail shows."""
        if self._head is None:
            match Meta(self._db).get("head"):
                case [int(seq), str(digest)]:
                    self._head = seq, digest
                case _:
                    self._head = 0, ""
        return self._head

    def append(
        self,
        kind: str,
        data: Json,
        *,
        actor: str = AUDITOR,
        hypothesis: str | None = None,
        agent: str | None = None,
        change: tuple[str, str, str] = ("", "", ""),
    ) -> None:
        """`change` names a record, with the digests of its state before and after."""
        last, previous = self.head
        if not self._grown:
            # Entries slipped in past the head are reported by `verify`; they must not stop honest writes.
            last = max(last, self._db.execute("SELECT coalesce(max(seq), 0) FROM history").fetchone()[0])
        text = _encode(data)
        columns = (last + 1, self._at, kind, actor, hypothesis or "", agent or "", text, *change)
        self._head, self._grown = (last + 1, link(previous, columns)), True
        self._db.execute("INSERT INTO history VALUES (?,?,?,?,?,?,?,?,?,?,?)", (*columns, self._head[1]))

    def store_head(self) -> None:
        if self._grown:
            Meta(self._db).set("head", self.head)

    def of(self, hypothesis: str, *kinds: str, last: int | None = None) -> list[HistoryEntry]:
        """Oldest first."""
        only = f"AND kind IN ({','.join('?' * len(kinds))})" if kinds else ""
        return self._events(f"hypothesis = ? {only} ORDER BY seq DESC LIMIT ?", hypothesis, *kinds, last or -1)[::-1]

    def since(self, moment: datetime, *kinds: str) -> list[HistoryEntry]:
        return self._events(f"kind IN ({','.join('?' * len(kinds))}) AND at >= ? ORDER BY seq", *kinds, stamp(moment))

    def after(self, seq: int, *kinds: str, limit: int = 1000) -> list[HistoryEntry]:
        """The feed for readers that keep their own place in it."""
        only = f"+kind IN ({','.join('?' * len(kinds))})"
        return self._events(f"seq > ? AND {only} ORDER BY seq LIMIT ?", seq, *kinds, limit)

    def hypotheses_touched_after(self, seq: int, most: int = -1) -> list[str]:
        """The latest first."""
        query = "SELECT DISTINCT hypothesis FROM history NOT INDEXED WHERE seq > ? AND hypothesis != ''"
        return [name for (name,) in self._db.execute(f"{query} ORDER BY seq DESC LIMIT ?", (seq, most))]

    def has(self, hypothesis: str, kind: str, field: str, value: str) -> bool:
        where = "hypothesis = ? AND kind = ? AND json_extract(data, ?) = ? LIMIT 1"
        return bool(self._events(where, hypothesis, kind, f"$.{field}", value))

    def _events(self, where: str, *values: object) -> list[HistoryEntry]:
        query = f"SELECT seq, at, kind, actor, hypothesis, agent, data FROM history WHERE json_valid(data) AND {where}"
        rows = self._db.execute(query, values)
        return [
            HistoryEntry(seq, at, kind, by, on, agent, json.loads(data)) for seq, at, kind, by, on, agent, data in rows
        ]
