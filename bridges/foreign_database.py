"""Reads another program's SQLite file without changing it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from leadline.bridges.base.errors import LeadlineError


def first_value(database: Path, table: str, column: str) -> Any:
    """Returns None if the table is absent or empty. The names must not come from a user."""
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=2)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
                return None
            row = connection.execute(f"SELECT {column} FROM {table}").fetchone()
    except sqlite3.Error as error:
        raise LeadlineError(f"Cannot read {database}: {error}.") from None
    return row[0] if row else None
