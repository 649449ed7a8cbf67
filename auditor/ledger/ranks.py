"""Stores each hypothesis's rank at the last audit, so that an overview need not load them all."""

import json
import sqlite3
from typing import NamedTuple


class Rank(NamedTuple):
    order: int
    """Lower is worse."""
    code: str
    """The code of the worst finding, unless that is only a hint."""


class Ranks:
    def __init__(self, db: sqlite3.Connection, seen: str = "1") -> None:
        """Finds only the hypotheses that meet the SQL condition `seen`."""
        self._db, self._live = db, f"SELECT id FROM hypotheses WHERE live = 1 AND {seen}"
        self._rows = "standings" if seen == "1" else f"(SELECT * FROM standings WHERE id IN ({self._live}))"

    def worst(self, most: int | None = None) -> dict[str, Rank]:
        rows = self._db.execute(f"SELECT * FROM {self._rows} ORDER BY rank, id LIMIT ?", (most or -1,))
        return {name: Rank(order, code) for name, order, code in rows}

    def count(self) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {self._rows}").fetchone()[0])

    def count_by_rank(self, without: list[str]) -> list[tuple[int, int]]:
        others = "id NOT IN (SELECT value FROM json_each(?))"
        query = f"SELECT rank, count(*) FROM {self._rows} WHERE {others} GROUP BY rank"
        return self._db.execute(query, (json.dumps(without),)).fetchall()

    def out_of_date(self) -> tuple[list[str], list[str]]:
        """Returns the live hypotheses that have no rank, and the ranked ones that are no longer live."""
        live, ranked = self._live, f"SELECT id FROM {self._rows}"
        added, gone = (self._db.execute(f"{a} EXCEPT {b}") for a, b in ((live, ranked), (ranked, live)))
        return [name for (name,) in added], [name for (name,) in gone]

    def replace(self, ranks: dict[str, Rank]) -> None:
        """Writes only the differences."""
        old = self.worst()
        self._db.executemany("DELETE FROM standings WHERE id = ?", [(name,) for name in old.keys() - ranks.keys()])
        changed = [(name, *rank) for name, rank in ranks.items() if old.get(name) != rank]
        self._db.executemany("INSERT OR REPLACE INTO standings VALUES (?, ?, ?)", changed)
