"""The stored tool calls of each conversation, by turn. A gap in them costs only the turn that it touches."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from leadline.auditor.claims.turn import ToolCall, Turn
from leadline.auditor.ledger.database import Transaction
from leadline.bridges.base.clock import stamp

PAUSE = "pause"
"""Stored for a call after which the turn goes on in a later run."""
_BOOKMARK = "bookmark "
_MOST_OF_A_TURN, _EARLIER_READ, _MOST_DELEGATES = 2000, 150, 200
_PAST_SEARCHED, _PAST_READ = 2000, 40
_DELEGATE_SILENCE = timedelta(hours=1)
_LOOKS_KEPT, ACTS_KEPT, _MOST_LOOKS = timedelta(days=14), timedelta(days=90), 20_000


def _marks(values: Collection[object]) -> str:
    return ",".join("?" * len(values))


_RECORDINGS_READ, _STORED_WITHIN = 5, timedelta(seconds=30)
"""A call is stored when it returns, which is after any incident that it opened."""


class Transcript:
    """One conversation's calls. They are numbered across all conversations, and a turn has its run's id."""

    def __init__(self, tx: Transaction, session: str) -> None:
        self._db, self._now, self._session = tx.db, tx.now, session

    def touch(self, *, parent: str | None = None) -> None:
        self._db.execute(
            "INSERT INTO conversations (session, parent, seen_at) VALUES (?, ?, ?)"
            " ON CONFLICT (session) DO UPDATE SET seen_at = excluded.seen_at,"
            " parent = coalesce(excluded.parent, parent)",
            (self._session, parent, stamp(self._now)),
        )

    def add(self, turn: str, call_id: str, call: ToolCall | None, agent: str = "", acts: Collection[str] = ()) -> None:
        """Stores a condensed call, with the `acts` that it changed. None notes only that a call was seen."""
        self.touch()
        doc = call.model_dump_json(exclude_defaults=True) if call else ""
        self._db.execute(
            "INSERT INTO calls (session, call, doc, turn, agent, acts, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (self._session, call_id, doc, turn, agent, "".join(f" {act} " for act in sorted(acts)), stamp(self._now)),
        )

    def add_gap(self, turn: str) -> None:
        """Notes that calls of this turn may be missing, from before those that are added next."""
        self.add(turn, "", None)
        self._set_gap(turn, None)

    def _set_gap(self, turn: str, after: int | None) -> None:
        query = "UPDATE conversations SET gap_turn = ?, gap = coalesce(?, last_insert_rowid()) WHERE session = ?"
        self._db.execute(query, (turn, after, self._session))

    def mark_followed(self, words: str) -> None:
        """Notes that the calls with these words started a delegate whose own calls are now stored."""
        latest = "SELECT seq FROM calls INDEXED BY calls_by_session WHERE session = ? ORDER BY seq DESC LIMIT ?"
        query = f"UPDATE calls SET doc = json_set(doc, '$.followed', json('true')) WHERE seq IN ({latest})"
        self._db.execute(f"{query} AND instr(doc, ?)", (self._session, 2 * _MOST_OF_A_TURN, words))

    def add_bookmark(self, turn: str, bookmark: str) -> None:
        self.add(turn, _BOOKMARK + bookmark, None)

    def bookmark(self) -> str | None:
        """Returns the host's latest note of how far its own record of the conversation has been taken in."""
        query = "SELECT call FROM calls INDEXED BY calls_by_session WHERE session = ? AND doc = '' AND call GLOB ?"
        row = self._db.execute(f"{query} ORDER BY seq DESC LIMIT 1", (self._session, f"{_BOOKMARK}*")).fetchone()
        return row[0].removeprefix(_BOOKMARK) if row else None

    def compare(self, turn: str, call_ids: Sequence[str] | None, *, after: str | None, saw_start: bool) -> int:
        """Compares the stored calls with the host's own history, and records a gap. Returns how many are missing.

        `after` is the last call from before the turn: "" if there was none, and None if that is not known.
        """
        query = "SELECT call, turn, seq FROM calls WHERE session = ? ORDER BY seq DESC LIMIT ?"
        rows = self._db.execute(query, (self._session, 2 * _MOST_OF_A_TURN)).fetchall()
        own = {call: seq for call, of_turn, seq in rows if of_turn == turn}
        older = {call for call, _, _ in rows if call not in own} | {after}
        ids = list(call_ids or ())[-_MOST_OF_A_TURN:]
        start = max((at + 1 for at, call_id in enumerate(ids) if call_id in older), default=0)
        if not start and after is None and saw_start:
            # The chat is older than Leadline, and nothing marks where this turn begins but its own first call.
            start = next((at for at, call_id in enumerate(ids) if call_id in own), len(ids))
        missing = [at for at in range(start, len(ids)) if ids[at] not in own]
        # The row marks this answer, and where the next turn's calls begin.
        self.add(turn, ids[-1] if ids and ids[-1] not in own and ids[-1] not in older else "", None)
        if call_ids is None or missing:
            following = ids[missing[-1] + 1 :][:1] if missing else []
            self._set_gap(turn, own[following[0]] - 1 if following else None)
        self._db.execute("UPDATE conversations SET answered = 1 WHERE session = ?", (self._session,))
        return len(missing)

    def is_delegate(self) -> bool:
        row = self._db.execute("SELECT parent FROM conversations WHERE session = ?", (self._session,)).fetchone()
        return bool(row and row[0])

    def run_that_started_it(self) -> str | None:
        """For a delegate: returns the run of the call that started it, if that has been stored."""
        row = self._db.execute("SELECT parent FROM conversations WHERE session = ?", (self._session,)).fetchone()
        return self._first_run_with(self._session, row[0]) if row and row[0] else None

    def run_that_started(self, background_id: str) -> str | None:
        return self._first_run_with(background_id, self._session)

    def _first_run_with(self, text: str, session: str) -> str | None:
        latest = "SELECT turn, doc FROM calls INDEXED BY calls_by_session WHERE session = ? ORDER BY seq DESC LIMIT ?"
        query = f"SELECT turn FROM ({latest}) WHERE instr(doc, ?)"
        rows = self._db.execute(query, (session, _EARLIER_READ, text)).fetchall()
        return rows[-1][0] if rows else None

    def latest_calls(self, count: int) -> list[ToolCall]:
        """Returns the latest calls of any turn, with those of delegates, oldest first."""
        sessions = [row[0] for row in self._family()]
        return _as_calls(self._rows(sessions, "1", (), count))

    def calls_of(self, run: str) -> list[ToolCall]:
        rows = self._rows([self._session], "turn = ?", [run], _MOST_OF_A_TURN, "calls_by_turn")
        return _as_calls(rows)

    def has_working_delegate(self) -> bool:
        query = "SELECT 1 FROM conversations WHERE parent = ? AND answered IS NULL AND seen_at > ?"
        return bool(self._db.execute(query, (self._session, stamp(self._now - _DELEGATE_SILENCE))).fetchone())

    def turn(self, runs: Sequence[str], reply: str, workspace: str | None) -> Turn:
        """Builds the turn from some earlier calls, these runs' calls, and those of delegates that worked meanwhile."""
        runs, began = self._with_paused(list(runs))
        family = self._family()
        busy = "SELECT 1 FROM calls WHERE session = ? AND seq > ?"
        delegates = [r for r in family if r[0] != self._session and self._db.execute(busy, (r[0], began)).fetchone()]
        now = self._rows([self._session], f"turn IN ({_marks(runs)})", runs, _MOST_OF_A_TURN + 1, "calls_by_turn")
        now = sorted(now + self._rows([row[0] for row in delegates], "1", (), _MOST_OF_A_TURN + 1))
        gaps = [gap for session, gap, gap_turn, _ in family if session == self._session and gap_turn in runs]
        gaps += [gap for _, gap, gap_turn, _ in delegates if gap_turn]
        if len(now) > _MOST_OF_A_TURN:
            gaps.append(now[-_MOST_OF_A_TURN - 1][0])
            now = now[-_MOST_OF_A_TURN:]
        idle = [row[0] for row in family if row not in delegates]
        earlier = self._rows(idle, f"turn NOT IN ({_marks(runs)})", runs, _EARLIER_READ)
        calls = _as_calls(earlier + now)
        # A delegate that never reached an answer here may run somewhere that fires no hooks.
        seen = {session for session, _, _, answered in family if answered and session != self._session}
        for call in calls:
            call.followed |= any(f'"{session}"' in call.output for session in seen)
        whole_from = len(earlier) + sum(seq <= max(gaps) for seq, _ in now) + 1 if gaps else None
        if whole_from:
            # A call of which nothing is known stands for those that are missing, so the gap is inside the turn.
            calls.insert(whole_from - 1, ToolCall())
        return Turn(
            final_message=reply,
            tool_calls=calls,
            turn_from=len(earlier),
            workspace=workspace,
            complete=not gaps,
            whole_from=whole_from,
        )

    def _with_paused(self, runs: list[str]) -> tuple[list[str], int]:
        """Adds the runs that paused just before these. Also returns the last row from before them all."""
        query = "SELECT seq, turn, acts FROM calls WHERE session = ? AND turn NOT IN ({}) ORDER BY seq DESC LIMIT 3"
        while rows := self._db.execute(query.format(_marks(runs)), (self._session, *runs)).fetchall():
            if len(runs) > 20 or not any(turn == rows[0][1] and PAUSE in (acts or "") for _, turn, acts in rows):
                return runs, rows[0][0]
            runs.append(rows[0][1])
        return runs, 0

    def _family(self) -> list[tuple[str, int, str | None, bool]]:
        """Returns this conversation, its latest delegates, and theirs."""
        return self._db.execute(
            "WITH RECURSIVE family(session, seen) AS (VALUES (?, '~') UNION SELECT c.session, c.seen_at"
            " FROM conversations c JOIN family ON c.parent = family.session ORDER BY 2 DESC LIMIT ?)"
            " SELECT session, gap, gap_turn, answered FROM conversations JOIN family USING (session)",
            (self._session, _MOST_DELEGATES),
        ).fetchall()

    def _rows(
        self, sessions: Sequence[str], where: str, values: Sequence[str], most: int, index: str = "calls_by_session"
    ) -> list[tuple[int, str]]:
        """Returns the latest rows, oldest first. Each session is asked alone, so that no long one is sorted whole."""
        query = f"SELECT seq, doc FROM calls INDEXED BY {index} WHERE session = ? AND {where} AND doc != ''"
        query += " ORDER BY seq DESC LIMIT ?"
        return sorted(row for name in sessions for row in self._db.execute(query, (name, *values, most)))[-most:]


def _as_calls(rows: Iterable[tuple[int, str]]) -> list[ToolCall]:
    return [ToolCall.model_validate_json(doc).model_copy(update={"number": number}) for number, doc in rows]


def calls_numbered(tx: Transaction, numbers: Collection[int]) -> list[ToolCall]:
    return _as_calls(
        tx.db.execute(f"SELECT seq, doc FROM calls WHERE seq IN ({_marks(numbers)}) AND doc != ''", [*numbers])
    )


def turns_recording(tx: Transaction, hypothesis: str, until: datetime) -> list[tuple[str, str]]:
    """Returns the session and run of the latest turns in which an agent wrote to this hypothesis."""
    params = "json_extract(doc, '$.params')"
    query = f"""SELECT session, turn FROM calls INDEXED BY calls_of_leadline
        WHERE instr(doc, '"name":"leadline"') AND at <= ? AND json_valid(doc)
        AND json_valid({params}) AND CAST(json_extract({params}, '$.id') AS TEXT) = ?
        AND json_extract({params}, '$.action') IN ('create', 'update', 'conclude')
        GROUP BY session, turn ORDER BY max(seq) DESC LIMIT ?"""
    return list(tx.db.execute(query, (stamp(until + _STORED_WITHIN), hypothesis, _RECORDINGS_READ)))


def past_calls(tx: Transaction, agent: str, runs: Sequence[str], act: str, words: Collection[str]) -> list[ToolCall]:
    """Returns an agent's calls for an act in any other turn: the latest, and those with one of the words."""
    found = tx.db.execute(
        "SELECT seq FROM calls INDEXED BY calls_by_agent WHERE agent = ? AND acts IS NOT ''"
        " AND (acts IS NULL OR instr(acts, ?)) ORDER BY seq DESC LIMIT ?",
        (agent, f" {act} ", _PAST_SEARCHED),
    )
    numbers, words = [seq for (seq,) in found], sorted(words)[:8]
    query = f"SELECT seq, doc FROM calls WHERE seq IN ({_marks(numbers)}) AND turn NOT IN ({_marks(runs)})"
    query += " AND doc != ''"
    rows = set()
    for condition, values in (("1", []), (" OR ".join(["doc LIKE ?"] * len(words)) or "0", [f"%{w}%" for w in words])):
        asked = f"{query} AND ({condition}) ORDER BY seq DESC LIMIT {_PAST_READ}"
        rows |= set(tx.db.execute(asked, (*numbers, *runs, *values)))
    return _as_calls(sorted(rows))


def forget_old_calls(tx: Transaction) -> None:
    """Deletes old calls and receipts. One that changed something is kept for longer than one that only looked."""
    looks_before, acts_before = stamp(tx.now - _LOOKS_KEPT), stamp(tx.now - ACTS_KEPT)
    tx.db.execute(
        "DELETE FROM calls WHERE seq IN (SELECT seq FROM calls INDEXED BY calls_by_age WHERE at < ?"
        " OR (acts = '' AND (at < ? OR seq < (SELECT max(seq) FROM calls) - ?)))",
        (acts_before, looks_before, _MOST_LOOKS),
    )
    tx.db.execute("DELETE FROM conversations WHERE seen_at < ?", (looks_before,))
    tx.deeds.forget_before(tx.now - ACTS_KEPT)
