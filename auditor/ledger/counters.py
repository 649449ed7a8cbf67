"""Counts events by agent and day. The counters hold nobody's words."""

import sqlite3
from collections import Counter, defaultdict
from datetime import date


class Counters:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, day: date, agent: str, what: str) -> None:
        query = "INSERT INTO counters VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1"
        self._db.execute(query, (day.isoformat(), agent, what))

    def has_any(self, first: date, last: date) -> bool:
        query = "SELECT 1 FROM counters WHERE day BETWEEN ? AND ?"
        return bool(self._db.execute(query, (first.isoformat(), last.isoformat())).fetchone())

    def since(self, day: date) -> dict[str, Counter[str]]:
        """Returns each agent's totals from this day on."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        query = "SELECT agent, what, sum(count) FROM counters WHERE day >= ? GROUP BY agent, what"
        for agent, what, count in self._db.execute(query, (day.isoformat(),)):
            found[agent][what] = count
        return found
