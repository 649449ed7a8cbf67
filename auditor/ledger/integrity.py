"""Finds out whether anything but Leadline has written to the ledger."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import chain, islice

from leadline.auditor.ledger.database import RECORD_TABLES, Ledger, Transaction
from leadline.auditor.ledger.history import CHAINED_COLUMNS
from leadline.auditor.ledger.noted_head import leads_through
from leadline.auditor.ledger.tables import state_digest
from leadline.auditor.ledger.witness import Checkpoint, Witness
from leadline.auditor.records import events
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted

_MOST_PROBLEMS = 100
_HEAD_DIGITS = 24
ALWAYS_WALKED = 20_000
"""A history of up to this many entries is walked whole in every audit, since that takes a tenth of a second."""
_WALK_ALL_EVERY = timedelta(days=1)
_LOST = "the ledger was deleted or replaced"


@dataclass(frozen=True)
class Problem:
    text: str
    hypothesis: str | None = None


@dataclass(frozen=True)
class Integrity:
    head: str
    entries: int
    problems: list[Problem]
    purges: list[str]

    def to_json(self) -> Json:
        problems = [problem.text for problem in self.problems]
        return {
            "ok": not problems,
            "entries": self.entries,
            "head": self.head,
            "problems": problems,
            "purges": self.purges,
        }


def head_of(tx: Transaction) -> str:
    """Returns the head of the history, short enough to copy from a chat message."""
    seq, digest = tx.history.head
    return f"{seq}:{digest[:_HEAD_DIGITS]}"


def verify(tx: Transaction, trusted_head: str | None = None, lost: Iterable[str] = ()) -> Integrity:
    """Checks the whole chain and every record. `lost` holds the `losses`, which are problems too.

    A chain that was rebuilt whole shows only against `trusted_head`.
    """
    problems = list(map(Problem, lost))
    problems += _Walk(tx, None).problems()
    if trusted_head:
        problems += _head_problems(tx, trusted_head)
    purges = [
        f"{entry.actor} masked secrets in {counted(len(entry.event.entries), 'entry', 'entries')} on {entry.at[:10]}"
        for entry in tx.history.of("", events.Purged)
    ]
    return Integrity(head_of(tx), tx.db.execute("SELECT count(*) FROM history").fetchone()[0], problems, purges)


def verify_from(tx: Transaction, checkpoint: Checkpoint | None) -> tuple[list[Problem], Checkpoint | None]:
    """Checks the live records and the history since the checkpoint, or once a day all of both.

    Returns the next checkpoint too. There is none while anything is wrong, so that every audit finds that again.
    """
    seq, digest = tx.history.head
    is_recent = checkpoint is not None and timedelta(0) <= tx.now - checkpoint.walked_at < _WALK_ALL_EVERY
    if checkpoint and not (is_recent and seq > ALWAYS_WALKED and _hash_at(tx, checkpoint.seq) == checkpoint.hash):
        checkpoint = None
    walk = _Walk(tx, checkpoint)
    if problems := walk.problems():
        return problems, None
    walked_at = checkpoint.walked_at if checkpoint else tx.now
    return [], Checkpoint(
        seq=seq, hash=digest, states=walk.live_states, walked_at=walked_at
    ) if seq > ALWAYS_WALKED else None


def losses(ledger: Ledger) -> list[str]:
    """Says so if this is not the ledger that was here before."""
    # The note is read first, so that it cannot be newer than what the transaction sees.
    noted, witness = ledger.noted_head.read(), Witness.read(ledger.path.parent)
    known = witness.losses if witness else []
    with ledger.read() as tx:
        if noted and not leads_through(tx.db, noted):
            entries = f"{counted(noted[0], 'entry', 'entries')} up to {noted[0]}:{noted[1][:_HEAD_DIGITS]}"
            return list(dict.fromkeys([*known, f"{_LOST}: it no longer holds the {entries}"]))
        # Earlier versions noted nothing, but their audits left a report.
        if (
            not witness
            and not tx.meta.get("audit")
            and ledger.path.with_name("reports").joinpath("last-report.json").exists()
        ):
            return [f"{_LOST}: there is a report of an audit that it does not know"]
    return known


def _hash_at(tx: Transaction, seq: int) -> str | None:
    row = tx.db.execute("SELECT hash FROM history WHERE seq = ?", (seq,)).fetchone()
    return str(row[0]) if row else None


def _start(tx: Transaction) -> tuple[int, str]:
    """Returns the last entry that was pruned. The entry that says so is itself in the chain."""
    pruned = tx.history.of("", events.Pruned, last=1)
    return (pruned[0].event.up_to, pruned[0].event.hash) if pruned else (0, "")


class _Walk:
    def __init__(self, tx: Transaction, checkpoint: Checkpoint | None) -> None:
        self._tx, self._is_whole = tx, checkpoint is None
        self._start = (checkpoint.seq, checkpoint.hash) if checkpoint else _start(tx)
        self._states = dict(checkpoint.states) if checkpoint else {}
        """Each record's state by the history."""
        self.live_states: dict[str, str] = {}

    def problems(self) -> list[Problem]:
        return list(islice(chain(self._chain_problems(), self._state_problems()), _MOST_PROBLEMS))

    @cached_property
    def _purged(self) -> dict[str, str]:
        """The hash that each purged entry has now. It keeps its old one, so that the chain and old heads hold."""
        return {seq: now for one in self._tx.history.of("", events.Purged) for seq, now in one.event.entries.items()}

    def _chain_problems(self) -> Iterator[Problem]:
        tx, states, (last, previous) = self._tx, self._states, self._start
        # SQLite joins the columns as `link` does, in half the time.
        joined = " || char(31) || ".join(CHAINED_COLUMNS.split(", "))
        query = f"SELECT seq, CAST(char(31) || {joined} AS BLOB), hash, hypothesis, record, before, after FROM history"
        after_seq, starts_late = -(2**62) if self._is_whole else last, last > 0
        rows = tx.db.execute(f"{query} WHERE seq > ? ORDER BY seq", (after_seq,))
        for seq, entry, digest, hypothesis, record, before, after in rows:
            if seq != last + 1:
                yield _missing(last + 1, seq - 1)
            elif (now := hashlib.sha256(previous.encode() + (entry or b"")).hexdigest()) != digest:  # noqa: SIM102
                if now != self._purged.get(str(seq)):
                    yield Problem(f"history entry {seq} was edited or moved", hypothesis or None)
            if record:
                if before != states.get(record, before if starts_late else ""):
                    yield _disagrees(record, states.get(record, ""))
                states[record] = after
            last, previous = seq, str(digest)
        head_seq, head_digest = tx.history.head
        if head_seq > last:
            yield _missing(last + 1, head_seq)
        elif (head_seq, head_digest) != (last, previous):
            yield Problem(f"history ends at entry {last}, which is not the entry that Leadline wrote last")

    def _state_problems(self) -> Iterator[Problem]:
        db, states = self._tx.db, self._states
        for table in RECORD_TABLES:
            rows = db.execute(f"SELECT id, live, doc FROM {table}{'' if self._is_whole else ' WHERE live = 1'}")
            for name, live, doc in rows:
                if (expected := states.pop(record := f"{table}/{name}", "")) != state_digest(live, doc):
                    yield _disagrees(record, expected)
                elif live:
                    self.live_states[record] = expected
        for record, expected in states.items():
            table, _, name = str(record).partition("/")
            query = f"SELECT live, doc FROM {table} WHERE id = ?"
            if not (row := table in RECORD_TABLES and db.execute(query, (name,)).fetchone()):
                yield Problem(f"the record {record} was deleted")
            elif state_digest(*row) != expected:
                yield _disagrees(record, expected)


def _missing(first: int, last: int) -> Problem:
    which = f"entry {first} is" if first == last else f"entries {first}-{last} are"
    return Problem(f"history {which} missing")


def _disagrees(record: str, expected: str) -> Problem:
    # The wording is the same before and after Leadline next writes the record, so it stays one incident.
    table, _, name = str(record).partition("/")
    text = f"the record {record} was changed outside Leadline (history has state {str(expected)[:8] or 'none'})"
    return Problem(text, name if table == "hypotheses" else None)


def _head_problems(tx: Transaction, trusted_head: str) -> list[Problem]:
    match = re.fullmatch(r"(\d{1,18}):([0-9a-f]{12,64})", trusted_head.strip().lower())
    if not match:
        raise LeadlineError("A head is an entry number, a colon and a hash, as the daily digest shows it.")
    row = _hash_at(tx, int(match[1]))
    if row and row.startswith(match[2]):
        return []
    if 0 < int(match[1]) <= _start(tx)[0]:
        return [Problem(f"{match[0]} cannot be checked: the entries up to {_start(tx)[0]} were removed as too old")]
    return [Problem(f"history does not lead through {match[0]}: it was {'rewritten' if row else 'cut short'}")]
