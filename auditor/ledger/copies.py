"""Copies a ledger out, or another one in, while other processes use it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from leadline.auditor.ledger import migrations
from leadline.auditor.ledger.database import DamagedLedgerError, LedgerError, failure

_BUSY_SECONDS = 60


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
            yield db
    except sqlite3.Error as error:
        raise failure(path, error) from error


def copy(source: Path, target: Path) -> None:
    """Copies the ledger as of one instant. Writers do not wait for it."""
    with _connected(source) as db, closing(sqlite3.connect(target)) as copied:
        db.backup(copied)


def compact(path: Path) -> bool:
    """Rewrites the file, so that no replaced text stays in its free pages. Returns False if a reader kept its log."""
    with _connected(path) as db:
        db.execute("VACUUM")
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def check_pages(path: Path) -> None:
    with _connected(path) as db:
        if (complaint := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise DamagedLedgerError(path, complaint.splitlines()[-1])


def check_tables(path: Path) -> None:
    """Refuses foreign tables, views and triggers. A trigger could undo the announcement of a restore."""
    with _connected(path) as db:
        version, found = migrations.version(db), _contents(db)
    with closing(sqlite3.connect(":memory:")) as model:
        for step in migrations.MIGRATIONS[: max(version, 1)]:
            model.executescript(";".join(step))
        wanted = _contents(model)
    if version <= len(migrations.MIGRATIONS) and (odd := sorted(found ^ wanted)):
        raise DamagedLedgerError(path, f"it {'has a foreign' if odd[0] in found else 'lacks the'} {odd[0]}")


def _contents(db: sqlite3.Connection) -> set[str]:
    query = "SELECT type, name FROM sqlite_master WHERE type IN ('trigger', 'view')"
    query += " OR (type = 'table' AND name NOT LIKE 'sqlite%')"
    return {f"{kind} {name}" for kind, name in db.execute(query)}


def replace(live: Path, source: Path, aside: Path, before_commit: Callable[[], None]) -> None:
    """Puts `source` in the place of `live` in one transaction, and keeps the old content at `aside`.

    `before_commit` runs once `aside` is whole, while writers wait. What it changes in `source` is copied too.
    """
    try:
        _overwrite(live, source, aside, before_commit)
    except DamagedLedgerError as error:
        if error.path != live:
            raise
        # SQLite will not write to this file, so it makes way. Its log would otherwise be read as the new one's.
        for suffix in ("-wal", "-shm", ""):
            if (part := Path(f"{live}{suffix}")).exists():
                part.replace(f"{aside}{suffix}")
        _overwrite(live, source, None, before_commit)


def _overwrite(live: Path, source: Path, aside: Path | None, before_commit: Callable[[], None]) -> None:
    is_first = True

    def between_steps(status: int, _remaining: int, _total: int) -> None:
        nonlocal is_first
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise LedgerError(f"Another process has held {live} for {_BUSY_SECONDS} s.")
        if is_first and status == sqlite3.SQLITE_OK:
            is_first = False
            if aside:
                copy(live, aside)
            before_commit()

    with _connected(source) as new, _connected(live) as old:
        old.execute("PRAGMA journal_mode = WAL")
        # The first step stops a page short of the end. From then on the write lock is held and nothing is committed.
        new.backup(old, pages=new.execute("PRAGMA page_count").fetchone()[0] - 1, progress=between_steps)
