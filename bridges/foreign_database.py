"""Reads another program's SQLite file without changing it, also while that program is writing to it."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leadline.bridges.base.errors import LeadlineError

_MAGIC, _WAL_MODE, _PAGE = b"SQLite format 3\0", b"\2", 100
_connections: dict[Path, sqlite3.Connection] = {}
_MOST_OPEN, _PAUSES_SECONDS = 8, (0.01, 0.05, 0.2, 0.5)


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _connect(path: Path) -> sqlite3.Connection:
    """Opens it so that no file appears beside it. Even `mode=ro` would make a log and its index, and leave them."""
    real = path.resolve()
    if Path(f"{real}-wal").exists():
        how = "&readonly_shm=1" * Path(f"{real}-shm").exists()
    else:
        with real.open("rb") as file:
            how = "&immutable=1" * (file.read(19)[18:] == _WAL_MODE)
    connection = sqlite3.connect(f"{real.as_uri()}?mode=ro{how}", uri=True, timeout=5)
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    return connection


def _fetch(connection: sqlite3.Connection, sql: str, values: Sequence[object]) -> list[Any]:
    """Asks again if it met the writer's index half updated, which SQLite would repair but may not write to."""
    for pause in _PAUSES_SECONDS:
        try:
            return connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
                raise
        time.sleep(pause)
    return connection.execute(sql, values).fetchall()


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


def close_databases() -> None:
    """Closes every `ForeignDatabase`. A connection must not be carried into a forked process."""
    while _connections:
        _connections.popitem()[1].close()


@dataclass(frozen=True)
class ForeignDatabase:
    """Only the columns that are asked for are read. No name of a table or a column may come from a user."""

    path: Path

    def _query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Fetches all rows at once, so that no read lock outlives the query and holds up the writer's checkpoints."""
        try:
            if self.path not in _connections:
                if len(_connections) >= _MOST_OPEN:
                    close_databases()
                _connections[self.path] = _connect(self.path)
            return _fetch(_connections[self.path], sql, values)
        except sqlite3.Error as error:
            raise LeadlineError(f"SQLite cannot read it: {error}") from None

    def version(self) -> int:
        return int(self._query("PRAGMA user_version")[0][0])

    def columns(self, table: str) -> set[str]:
        """Returns an empty set if there is no such table."""
        return {row[1] for row in self._query(f"PRAGMA table_info({table})")}

    def distinct(self, table: str, column: str) -> list[Any]:
        return [value for (value,) in self._query(f"SELECT DISTINCT {column} FROM {table}")]

    def rows(self, table: str, columns: str, order: str = "rowid", **equal: object) -> Iterator[dict[str, Any]]:
        """Streams rows by the unique column `order`, or backwards by `-order`. A column that is absent gives None."""
        if not (present := self.columns(table)):
            return
        key, names, is_backwards = order.lstrip("-"), columns.split(), order.startswith("-")
        chosen = ", ".join([key, *(name if name in {*present, "rowid"} else "NULL" for name in names)])
        where = " AND ".join(["1", *(f"{name} = ?" for name in equal)])
        after, direction, size = ("<", "DESC", 1) if is_backwards else (">", "ASC", _PAGE)
        last: list[object] = []
        while True:
            query = f"SELECT {chosen} FROM {table} WHERE {where}" + f" AND {key} {after} ?" * len(last)
            page = self._query(f"{query} ORDER BY {key} {direction} LIMIT {size}", [*equal.values(), *last])
            yield from (dict(zip(names, row[1:], strict=True)) for row in page)
            if len(page) < size:
                return
            last = [page[-1][0]]

    def unlisted(self, column: tuple[str, str], listing: tuple[str, str], **equal: object) -> set[Any] | None:
        """Returns the values of a table's column that another's lacks, or None if that has no rows to compare."""
        where, values = " AND ".join(f"{name} = ?" for name in equal), list(equal.values())
        listed = f"SELECT {listing[1]} FROM {listing[0]} WHERE {where}"
        if not self.columns(listing[0]) or not self._query(f"{listed} LIMIT 1", values):
            return None
        query = f"SELECT {column[1]} FROM {column[0]} WHERE {where} AND {column[1]} NOT IN ({listed})"
        return {value for (value,) in self._query(query, values * 2)}
