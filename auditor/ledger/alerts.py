"""Stores which incidents each alert was about, so that its buttons can act on them once."""

import json
import sqlite3

from leadline.auditor.ledger.meta import Meta


class Alerts:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, incidents: list[str]) -> int:
        number = Meta(self._db).next_number("alerts")
        self._db.execute("INSERT INTO alerts (id, incidents) VALUES (?, ?)", (number, json.dumps(incidents)))
        return number

    def get(self, alert: int) -> tuple[list[str], str | None]:
        """Returns the alert's incidents, and the decision that was made on it, if any."""
        row = self._db.execute("SELECT incidents, decision FROM alerts WHERE id = ?", (alert,)).fetchone()
        return (json.loads(row[0]), row[1]) if row else ([], None)

    def latest(self, most: int, skip: int = 0, about: str = "") -> list[tuple[int, list[str], str | None]]:
        """Returns each alert's number, incidents and decision, the newest first. `about` is an incident's number."""
        query = "SELECT id, incidents, decision FROM alerts WHERE instr(incidents, ?) ORDER BY id DESC LIMIT ? OFFSET ?"
        rows = self._db.execute(query, (json.dumps(about) if about else "[", most, skip))
        return [(row[0], json.loads(row[1]), row[2]) for row in rows]

    def decide(self, alert: int, decision: str) -> None:
        self._db.execute("UPDATE alerts SET decision = ? WHERE id = ?", (decision, alert))
