"""The log of what agents' tool calls did. Like the calls themselves, it is outside the history's chain."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from pydantic import ValidationError

from leadline.auditor.records.deed import LoggedDeed
from leadline.bridges.base.clock import stamp


class Doer(NamedTuple):
    """An agent in one chat or job."""

    agent: str
    chat: str
    place: str
    job: str


class Deeds:
    def __init__(self, db: sqlite3.Connection, seen: str) -> None:
        """Finds only the rows that meet the SQL condition `seen`."""
        self._db, self._seen = db, seen

    def add(self, logged: LoggedDeed) -> None:
        row = stamp(logged.at), logged.agent, logged.chat, logged.place, logged.job, logged.run, logged.deed.state
        doc = logged.model_dump_json(exclude_defaults=True)
        self._db.execute("INSERT INTO deeds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, doc))

    def of_run(self, run: str, most: int) -> list[LoggedDeed]:
        return self._latest("run = ?", [run], most)

    def count(self, since: datetime, until: datetime) -> dict[Doer, Counter[str]]:
        """Counts the deeds of a time by who did them, and then by their state."""
        found: dict[Doer, Counter[str]] = defaultdict(Counter)
        query = f"SELECT agent, chat, place, job, state, count(*) FROM deeds WHERE at >= ? AND at < ? AND {self._seen}"
        for *doer, state, count in self._db.execute(f"{query} GROUP BY 1, 2, 3, 4, 5", (stamp(since), stamp(until))):
            found[Doer(*doer)][state] = count
        return found

    def between(self, since: datetime, until: datetime, doers: Collection[Doer], most: int) -> list[LoggedDeed]:
        """Returns the latest deeds of these doers, oldest first."""
        fields = ", ".join(f"json_extract(value, '$[{at}]')" for at in range(len(Doer._fields)))
        where = f"at >= ? AND at < ? AND (agent, chat, place, job) IN (SELECT {fields} FROM json_each(?))"
        return self._latest(where, [stamp(since), stamp(until), json.dumps(list(doers), ensure_ascii=False)], most)

    def first_at(self) -> datetime | None:
        (first,) = self._db.execute("SELECT min(at) FROM deeds").fetchone()
        return first and datetime.fromisoformat(first)

    def forget_before(self, moment: datetime) -> None:
        self._db.execute("DELETE FROM deeds WHERE at < ?", (stamp(moment),))

    def _latest(self, where: str, values: list[str], most: int) -> list[LoggedDeed]:
        query = f"SELECT doc FROM deeds WHERE {where} AND {self._seen} ORDER BY at DESC, seq DESC LIMIT ?"
        found = []
        for (doc,) in reversed(self._db.execute(query, (*values, most)).fetchall()):
            with suppress(ValidationError):
                found.append(LoggedDeed.model_validate_json(doc))
        return found
