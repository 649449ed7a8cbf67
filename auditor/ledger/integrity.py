"""Finds out whether anything but Leadline has written to the ledger."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from leadline.auditor.ledger.database import RECORD_TABLES, Transaction
from leadline.auditor.ledger.history import CHAINED_COLUMNS
from leadline.auditor.ledger.tables import state_digest
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError

_MOST_PROBLEMS = 100
_HEAD_DIGITS = 24


@dataclass(frozen=True)
class Problem:
    text: str
    hypothesis: str | None = None


@dataclass(frozen=True)
class Integrity:
    head: str
    entries: int
    problems: list[Problem]

    def to_json(self) -> Json:
        problems = [problem.text for problem in self.problems]
        return {"ok": not problems, "entries": self.entries, "head": self.head, "problems": problems}


def head_of(tx: Transaction) -> str:
    """Returns the head of the history, short enough to copy from a chat message."""
    seq, digest = tx.history.head
    return f"{seq}:{digest[:_HEAD_DIGITS]}"


def verify(tx: Transaction, trusted_head: str | None = None) -> Integrity:
    """Checks the chain and the records. A chain that was rebuilt whole shows only against `trusted_head`."""
    states: dict[str, str] = {}
    problems = list(islice(_chain_problems(tx, states), _MOST_PROBLEMS))
    if len(problems) < _MOST_PROBLEMS:
        problems += islice(_state_problems(tx, states), _MOST_PROBLEMS - len(problems))
    if trusted_head:
        problems += _head_problems(tx, trusted_head)
    return Integrity(head_of(tx), tx.db.execute("SELECT count(*) FROM history").fetchone()[0], problems)


def _chain_problems(tx: Transaction, states: dict[str, str]) -> Iterator[Problem]:
    """Yields the breaks in the chain, and fills `states` with each record's state by the history."""
    last, previous = 0, ""
    # SQLite joins the columns as `link` does, in half the time.
    joined = " || char(31) || ".join(CHAINED_COLUMNS.split(", "))
    query = f"SELECT seq, CAST(char(31) || {joined} AS BLOB), hash, hypothesis, record, before, after FROM history"
    for seq, entry, digest, hypothesis, record, before, after in tx.db.execute(f"{query} ORDER BY seq"):
        if seq != last + 1:
            yield _missing(last + 1, seq - 1)
        elif hashlib.sha256(previous.encode() + (entry or b"")).hexdigest() != digest:
            yield Problem(f"history entry {seq} was edited or moved", hypothesis or None)
        if record:
            if before != states.get(record, ""):
                yield _disagrees(record, states.get(record, ""))
            states[record] = after
        last, previous = seq, str(digest)
    head_seq, head_digest = tx.history.head
    if head_seq > last:
        yield _missing(last + 1, head_seq)
    elif (head_seq, head_digest) != (last, previous):
        yield Problem(f"history ends at entry {last}, which is not the entry that Leadline wrote last")


def _state_problems(tx: Transaction, states: dict[str, str]) -> Iterator[Problem]:
    for table in RECORD_TABLES:
        for name, live, doc in tx.db.execute(f"SELECT id, live, doc FROM {table}"):
            if (expected := states.pop(f"{table}/{name}", "")) != state_digest(live, doc):
                yield _disagrees(f"{table}/{name}", expected)
    for record in states:
        yield Problem(f"the record {record} was deleted")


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
    row = tx.db.execute("SELECT hash FROM history WHERE seq = ?", (int(match[1]),)).fetchone()
    if row and str(row[0]).startswith(match[2]):
        return []
    return [Problem(f"history does not lead through {match[0]}: it was {'rewritten' if row else 'cut short'}")]
