"""Each hypothesis's worst finding at the last audit, so that an overview need not load them all."""

import sqlite3
from typing import NamedTuple


class Standing(NamedTuple):
    rank: int
    """Lower is worse."""
    code: str
    """Of the worst finding, unless that is only a hint."""


class Standings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def all(self) -> dict[str, Standing]:
        return {name: Standing(rank, code) for name, rank, code in self._db.execute("SELECT * FROM standings")}

    def replace(self, standings: dict[str, Standing]) -> None:
        """Writes only the differences."""
        old = self.all()
        self._db.executemany("DELETE FROM standings WHERE id = ?", [(name,) for name in old.keys() - standings.keys()])
        changed = [(name, *standing) for name, standing in standings.items() if old.get(name) != standing]
        self._db.executemany("INSERT OR REPLACE INTO standings VALUES (?, ?, ?)", changed)
