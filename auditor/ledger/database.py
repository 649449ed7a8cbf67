"""Opens the ledger and runs its transactions."""

import copy
import logging
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from leadline.auditor.ledger import migrations
from leadline.auditor.ledger.alerts import Alerts
from leadline.auditor.ledger.counters import Counters
from leadline.auditor.ledger.deeds import Deeds
from leadline.auditor.ledger.history import History
from leadline.auditor.ledger.meta import Meta
from leadline.auditor.ledger.noted_head import Head, NotedHead
from leadline.auditor.ledger.outbox import Outbox
from leadline.auditor.ledger.ranks import Ranks
from leadline.auditor.ledger.tables import Records, in_sight
from leadline.auditor.ledger.turns import Turns
from leadline.auditor.ledger.vault import Vault
from leadline.auditor.records.circles import Sight
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Promise, Reply
from leadline.auditor.records.task_watch import TaskWatch
from leadline.bridges.base.clock import Clock
from leadline.bridges.base.errors import LeadlineError

log = logging.getLogger(__name__)
RECORD_TABLES = ("hypotheses", "incidents", "tasks", "replies", "promises")
_BUSY_SECONDS = 60
_IDLE_CONNECTIONS = 4


class LedgerError(LeadlineError):
    """The ledger cannot be read or written. The change in hand was not made."""


class DamagedLedgerError(LedgerError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(
            f"{path} is damaged ({reason}). It was left as it is; `leadline ledger restore` puts a backup there."
        )
        self.path, self.reason = path, reason


class _Connection(sqlite3.Connection):
    inode = 0
    """The inode of the file that it opened. Once that file is removed or replaced, writes to it are lost."""


class Transaction:
    def __init__(self, db: sqlite3.Connection, now: datetime, vault: Vault, sight: Sight = None) -> None:
        self.db, self.now, self.vault, self.sight = db, now, vault, sight
        seen, spoken = in_sight(sight), in_sight(sight, "speaker.circle")
        self.meta = Meta(db)
        self.history = History(db, now)
        self.hypotheses = Records(db, self.history, vault, "hypotheses", Hypothesis, seen)
        self.incidents = Records(db, self.history, vault, "incidents", Incident, seen)
        self.tasks = Records(db, self.history, vault, "tasks", TaskWatch)
        self.replies = Records(db, self.history, vault, "replies", Reply, spoken)
        self.promises = Records(db, self.history, vault, "promises", Promise, spoken)
        self.outbox = Outbox(db, now)
        self.alerts = Alerts(db)
        self.ranks = Ranks(db, seen)
        self.counters = Counters(db)
        self.deeds = Deeds(db, seen)
        self.turns = Turns(db)

    def with_sight(self, sight: Sight) -> "Transaction":
        """Returns a view of this transaction for reading with another sight."""
        return Transaction(self.db, self.now, self.vault, sight)


class Ledger:
    """Safe to share between threads and processes. Never run a check or send a message inside `write`."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self.path, self._clock = path, clock
        self._vault, self.noted_head = Vault(path.parent), NotedHead(path)
        self._idle: list[_Connection] = []
        self._sight: Sight = None
        weakref.finalize(self, _close_all, self._idle)

    def seen_with(self, sight: Sight) -> "Ledger":
        """Returns a view of the ledger whose `read` finds only the records of these circles."""
        view = copy.copy(self)
        view._sight = sight
        return view

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN", self._sight)

    def write(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN IMMEDIATE")

    def close(self) -> None:
        _close_all(self._idle)

    @contextmanager
    def _transaction(self, begin: str, sight: Sight = None) -> Iterator[Transaction]:
        try:
            db = self._borrow()
            try:
                db.execute(begin)
                transaction = Transaction(db, self._clock(), self._vault, sight)
                yield transaction
                has_grown = transaction.history.store_head()
                db.execute("COMMIT")
                if has_grown:
                    self._note_head(db, transaction.history.head)
            finally:
                self._give_back(db)
        except sqlite3.Error as error:
            raise failure(self.path, error) from error
        except UnicodeEncodeError:
            raise LeadlineError("That holds bytes that are not text; send UTF-8.") from None

    def _note_head(self, db: _Connection, head: Head) -> None:
        self.noted_head.advance(db, head)

    def _borrow(self) -> _Connection:
        with suppress(IndexError):
            while (db := self._idle.pop()).inode != _inode(self.path):
                db.close()
            return db
        self._refuse_emptied()
        db = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=_Connection
        )
        db.inode = _inode(self.path)
        try:
            self._prepare(db)
        except BaseException:
            db.close()
            raise
        return db

    def _refuse_emptied(self) -> None:
        """Refuses an empty file beside an audit's report. SQLite would take the truncated ledger for a new one."""
        with suppress(OSError):
            status, report = self.path.stat(), self.path.with_name("reports") / "last-report.json"
            if not status.st_size and report.exists():
                raise DamagedLedgerError(self.path, "it is empty; remove it to start afresh")

    def _give_back(self, db: _Connection) -> None:
        if db.in_transaction or len(self._idle) >= _IDLE_CONNECTIONS:
            db.close()
        else:
            self._idle.append(db)

    def _prepare(self, db: sqlite3.Connection) -> None:
        found, known = migrations.version(db), len(migrations.MIGRATIONS)
        if found > known:
            raise LedgerError(
                f"{self.path} has format {found}, from a newer Leadline; this one reads up to {known}. Upgrade it."
            )
        _switch_to_wal(db)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA journal_size_limit = 4194304")
        if found < known:
            migrations.migrate(db)
        if 0 < found < known:
            log.warning("%s was upgraded to format %s, which earlier versions cannot open.", self.path, known)


class MemoryLedger(Ledger):
    """A ledger for conversations that must leave nothing on disk. It serves one thread at a time."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(Path(":memory:"), clock)
        self._lock, self._vault = threading.Lock(), Vault(None)
        self._db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, factory=_Connection)
        self._db.execute("PRAGMA temp_store = MEMORY")
        migrations.migrate(self._db)
        self._idle.append(self._db)

    def _note_head(self, db: _Connection, head: Head) -> None:
        """Nothing of it may reach the disk."""

    def _borrow(self) -> _Connection:
        self._lock.acquire()
        return self._db

    def _give_back(self, db: _Connection) -> None:
        db.rollback()
        self._lock.release()


def failure(path: Path, error: sqlite3.Error) -> LedgerError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return DamagedLedgerError(path, str(error))
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return LedgerError(f"Cannot write {path}: {error}. Free some disk space; what was recorded before is safe.")
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return LedgerError(f"Cannot write {path}: {error}. Check that this user may write to {path.parent}.")
    return LedgerError(f"Cannot use {path}: {error}.")


def _inode(path: Path) -> int:
    try:
        return path.stat().st_ino
    except OSError:
        return 0


def _close_all(connections: list[_Connection]) -> None:
    """Closes the connections. Closing the last one folds SQLite's log into the file."""
    while connections:
        connections.pop().close()


def _switch_to_wal(db: sqlite3.Connection) -> None:
    # SQLite does not wait for this lock, which processes that create a ledger together all want.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
