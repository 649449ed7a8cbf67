"""The append-only history. Each entry's hash covers the entry and the hash before it."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar

from leadline.auditor.ledger.meta import Meta
from leadline.auditor.ledger.vault import compact_json, masked_json
from leadline.auditor.records.events import Event, Progressed, Pruned, VerdictChanged, read_event
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json

E = TypeVar("E", bound=Event, covariant=True)

AUDITOR = "auditor"
AGENT = "agent"
CHAINED_COLUMNS = "seq, at, kind, actor, hypothesis, agent, data, record, before, after"


def link(previous: str, columns: Sequence[object]) -> str:
    return hashlib.sha256("\x1f".join((previous, *map(str, columns))).encode(errors="replace")).hexdigest()


@dataclass(frozen=True, slots=True)
class HistoryEntry(Generic[E]):
    seq: int
    at: str
    actor: str
    hypothesis: str
    agent: str
    event: E
    data: Json
    """The event as it is stored."""

    def to_json(self) -> Json:
        return {"seq": self.seq, "at": self.at, "kind": self.event.kind, "actor": self.actor, "data": self.data}


class History:
    def __init__(self, db: sqlite3.Connection, now: datetime) -> None:
        self._db, self._at = db, stamp(now)
        self._head: tuple[int, str] | None = None
        self._grown = False

    @property
    def head(self) -> tuple[int, str]:
        """Returns the last entry's number and hash. They are stored apart, so that removed entries are noticed."""
        if self._head is None:
            match Meta(self._db).get("head"):
                case [int(seq), str(digest)]:
                    self._head = seq, digest
                case _:
                    self._head = 0, ""
        return self._head

    def append(
        self,
        event: Event,
        *,
        actor: str = AUDITOR,
        hypothesis: str | None = None,
        agent: str | None = None,
        change: tuple[str, str, str] = ("", "", ""),
    ) -> None:
        """Appends an entry. `change` names a record, with the digests of its state before and after."""
        last, previous = self.head
        if not self._grown:
            # Entries slipped in past the head are reported by `verify`; they must not stop honest writes.
            last = max(last, self._db.execute("SELECT coalesce(max(seq), 0) FROM history").fetchone()[0])
        text = (compact_json if event.is_masked else masked_json)(event.stored())
        columns = (last + 1, self._at, event.kind, actor, hypothesis or "", agent or "", text, *change)
        self._head, self._grown = (last + 1, link(previous, columns)), True
        self._db.execute("INSERT INTO history VALUES (?,?,?,?,?,?,?,?,?,?,?)", (*columns, self._head[1]))

    def store_head(self) -> bool:
        """Returns whether the history has grown."""
        if self._grown:
            Meta(self._db).set("head", self.head)
        return self._grown

    def of(self, hypothesis: str, *types: type[E], last: int | None = None) -> list[HistoryEntry[E]]:
        """Returns a hypothesis's entries of these types, oldest first. The type `Event` selects every entry."""
        return self._entries(types, "kind", "hypothesis = ? ORDER BY seq DESC LIMIT ?", hypothesis, last or -1)[::-1]

    def since(self, moment: datetime, *types: type[E]) -> list[HistoryEntry[E]]:
        return self._entries(types, "kind", "at >= ? ORDER BY seq", stamp(moment))

    def after(self, seq: int, *types: type[E], limit: int = 1000) -> list[HistoryEntry[E]]:
        """Returns the next entries, for readers that keep their own place in the history."""
        # The plus keeps SQLite from using the index on kinds, which would read the history from its start.
        return self._entries(types, "+kind", "seq > ? ORDER BY seq LIMIT ?", seq, limit)

    def hypotheses_touched_after(self, seq: int, most: int = -1) -> list[str]:
        """Returns the ids of the hypotheses with later entries, the latest first."""
        query = "SELECT DISTINCT hypothesis FROM history NOT INDEXED WHERE seq > ? AND hypothesis != ''"
        return [name for (name,) in self._db.execute(f"{query} ORDER BY seq DESC LIMIT ?", (seq, most))]

    def pruned_before(self) -> datetime | None:
        """Returns the moment before which the history has been removed as too old, if any of it has."""
        return next((entry.event.before for entry in self.of("", Pruned, last=1)), None)

    def has_progress(self, hypothesis: str, identity: str) -> bool:
        return self._has(hypothesis, Progressed, "identity", identity)

    def has_contradiction(self, hypothesis: str) -> bool:
        return self._has(hypothesis, VerdictChanged, "verdict", Verdict.CONTRADICTED)

    def count_first_verdicts(self) -> list[tuple[str, str, int]]:
        """Counts the claims and the evidence on actions, by agent and by first verdict."""
        query = """SELECT agent, json_extract(data, '$.verdict'), count(*) FROM history
            WHERE kind IN ('verdict', 'claim') AND json_valid(data) AND json_extract(data, '$.first')
            AND coalesce(json_extract(data, '$.role'), 'action') = 'action' GROUP BY 1, 2"""
        return self._db.execute(query).fetchall()

    def _has(self, hypothesis: str, variant: type[Event], field: str, value: str) -> bool:
        where = "hypothesis = ? AND json_extract(data, ?) = ? LIMIT 1"
        return bool(self._entries((variant,), "kind", where, hypothesis, f"$.{field}", value))

    def _entries(self, types: tuple[type[E], ...], column: str, where: str, *values: object) -> list[HistoryEntry[E]]:
        """Selects entries. One that does not fit its kind is left out, unless `Unreadable` is asked for."""
        kinds = [kind for variant in types for kind in variant.kinds()]
        only = f"{column} IN ({','.join('?' * len(kinds))})" if kinds else "1"
        query = "SELECT seq, at, actor, hypothesis, agent, kind, data FROM history WHERE json_valid(data)"
        entries = []
        rows = self._db.execute(f"{query} AND {only} AND {where}", (*kinds, *values))
        for seq, at, actor, on, agent, kind, text in rows:
            if isinstance(event := read_event(kind, data := json.loads(text)), types):
                entries.append(HistoryEntry(seq, at, actor, on, agent, event, data))
        return entries
