"""The bounded record of each conversation's tool calls, which knows where it has gaps."""

from collections.abc import Sequence
from datetime import timedelta

from leadline.auditor.claims.turn import ToolCall, Turn
from leadline.auditor.ledger.database import Transaction
from leadline.bridges.clock import stamp

CALLS_KEPT = 400
_KEPT_IDLE = timedelta(days=14)
_MOST_DELEGATES = 200


class Transcript:
    """Calls are numbered across all conversations. A conversation's `gap` is the number up to which it has lost any."""

    def __init__(self, tx: Transaction, session: str) -> None:
        self._db, self._now, self._session = tx.db, tx.now, session

    def is_known(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM conversations WHERE session = ?", (self._session,)).fetchone())

    def touch(self, *, parent: str | None = None) -> None:
        self._db.execute(
            "INSERT INTO conversations (session, parent, seen_at) VALUES (?, ?, ?)"
            " ON CONFLICT (session) DO UPDATE SET seen_at = excluded.seen_at,"
            " parent = coalesce(excluded.parent, parent)",
            (self._session, parent, stamp(self._now)),
        )

    def add(self, call_id: str, call: ToolCall | None) -> None:
        """`call` is condensed already. None notes a call that needs no record, such as a wrapper around another."""
        self.touch()
        doc = call.model_dump_json(exclude_defaults=True) if call else ""
        self._db.execute("INSERT INTO calls (session, call, doc) VALUES (?, ?, ?)", (self._session, call_id, doc))
        query = "SELECT seq FROM calls WHERE session = ? ORDER BY seq DESC LIMIT 1 OFFSET ?"
        if oldest := self._db.execute(query, (self._session, CALLS_KEPT)).fetchone():
            self._db.execute("DELETE FROM calls WHERE session = ? AND seq <= ?", (self._session, oldest[0]))
            self.note_gap(oldest[0])

    def note_gap(self, up_to: int | None = None) -> None:
        """By default, up to now."""
        self.touch()
        last = self._db.execute("SELECT coalesce(max(seq), 0) FROM calls").fetchone()[0] if up_to is None else up_to
        self._db.execute(
            "UPDATE conversations SET gap = max(coalesce(gap, 0), ?) WHERE session = ?", (last, self._session)
        )

    def compare(self, call_ids: Sequence[str] | None) -> None:
        """With the calls in the gateway's own history, which shows any that were made while nobody recorded."""
        numbers = dict(self._db.execute("SELECT call, seq FROM calls WHERE session = ?", (self._session,)))
        if call_ids is None:
            self.note_gap()
        elif missing := [position for position, call_id in enumerate(call_ids) if call_id not in numbers]:
            following = call_ids[missing[-1] + 1 : missing[-1] + 2]
            self.note_gap(numbers[following[0]] - 1 if following else None)
        self.touch()
        self._db.execute("UPDATE conversations SET answered = 1 WHERE session = ?", (self._session,))

    def is_delegate(self) -> bool:
        row = self._db.execute("SELECT parent FROM conversations WHERE session = ?", (self._session,)).fetchone()
        return bool(row and row[0])

    def turn(self, reply: str, workspace: str | None) -> Turn:
        """With the calls of its delegates, and of theirs."""
        family = self._db.execute(
            "WITH RECURSIVE family(session) AS (VALUES (?) UNION SELECT c.session FROM conversations c"
            " JOIN family ON c.parent = family.session LIMIT ?)"
            " SELECT session, gap, answered FROM conversations JOIN family USING (session)",
            (self._session, _MOST_DELEGATES),
        ).fetchall()
        marks = ",".join("?" * len(family))
        query = f"SELECT seq, doc FROM calls WHERE session IN ({marks}) AND doc != '' ORDER BY seq DESC LIMIT ?"
        rows = self._db.execute(query, (*(row[0] for row in family), CALLS_KEPT + 1)).fetchall()[::-1]
        gaps = [gap for _, gap, _ in family if gap is not None]
        if len(rows) > CALLS_KEPT:
            gaps.append(rows.pop(0)[0])
        calls = [ToolCall.model_validate_json(doc) for _, doc in rows]
        # A delegate that never reached an answer here may run somewhere that fires no hooks.
        seen = {session for session, _, answered in family if answered and session != self._session}
        for call in calls:
            call.followed = any(f'"{session}"' in call.output for session in seen)
        whole_from = sum(seq <= max(gaps) for seq, _ in rows) if gaps else None
        return Turn(
            final_message=reply, tool_calls=calls, workspace=workspace, complete=not gaps, whole_from=whole_from
        )


def forget_idle(tx: Transaction) -> None:
    idle = "SELECT session FROM conversations WHERE seen_at < ?"
    for table in ("calls", "conversations"):
        tx.db.execute(f"DELETE FROM {table} WHERE session IN ({idle})", (stamp(tx.now - _KEPT_IDLE),))
