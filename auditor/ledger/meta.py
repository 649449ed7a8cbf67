"""Small values that belong to the ledger as a whole, such as when the last audit ran."""

import json
import sqlite3
from typing import Any


class Meta:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set(self, key: str, value: Any) -> None:
        self._db.execute(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
            " WHERE value != excluded.value",
            (key, json.dumps(value)),
        )

    def pop(self, key: str, default: Any = None) -> Any:
        value = self.get(key, default)
        self._db.execute("DELETE FROM meta WHERE key = ?", (key,))
        return value
