"""Small values that belong to the ledger as a whole, such as when the last audit ran."""

import json
import sqlite3
from typing import Any


class Meta:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        try:
            return json.loads(row[0]) if row else default
        except ValueError:
            return default

    def set(self, key: str, value: Any) -> None:
        query = "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2 WHERE value != ?2"
        self._db.execute(query, (key, json.dumps(value)))

    def next_number(self, table: str) -> int:
        """Returns the next number for a table whose rows are numbered in order."""
        query = f"SELECT max(rowid, CAST(id AS INTEGER)) FROM {table} ORDER BY rowid DESC LIMIT 1"
        (last,) = self._db.execute(query).fetchone() or (0,)
        return int(max(last, self.get(f"skipped:{table}", 0))) + 1

    def skip_numbers(self, table: str, up_to: int) -> None:
        self.set(f"skipped:{table}", max(up_to, self.next_number(table) - 1))

    def pop(self, key: str, default: Any = None) -> Any:
        value = self.get(key, default)
        self._db.execute("DELETE FROM meta WHERE key = ?", (key,))
        return value
