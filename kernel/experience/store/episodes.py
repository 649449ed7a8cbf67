"""Keeps episodes in the ledger. An episode is one outcome that an agent may learn from, such as the end of a run.

It holds only the verdict and what was recalled. The store holds what was learned, and `ref` leads to the details.
"""

import json
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.document import Document, Moment


class Episode(Document):
    id: str
    agent: str
    at: Moment
    source: Literal["run", "evidence", "claim", "refuted"]
    ref: str = ""
    """The run or the hypothesis, if there is one."""
    verdict: Verdict
    recalled: list[str] = Field(default_factory=list)


class Episodes:
    def __init__(self, tx: Transaction) -> None:
        self._db = tx.db

    def add(self, episodes: Iterable[Episode]) -> None:
        rows = ((episode.id, episode.agent, episode.model_dump_json()) for episode in episodes)
        self._db.executemany("INSERT OR IGNORE INTO episodes (id, agent, doc) VALUES (?, ?, ?)", rows)

    def get(self, names: Iterable[str]) -> list[Episode]:
        return self._read("id IN (SELECT value FROM json_each(?))", json.dumps(list(names)))

    def latest(self, agent: str, limit: int) -> list[Episode]:
        return self._read("agent = ? ORDER BY rowid DESC LIMIT ?", agent, limit)

    def _read(self, where: str, *values: object) -> list[Episode]:
        rows = self._db.execute(f"SELECT doc FROM episodes WHERE {where}", values)
        return [Episode.model_validate_json(doc) for (doc,) in rows]
