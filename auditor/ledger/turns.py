"""The log of turns, which ties requests, replies and calls together. It is outside the history's chain."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from pydantic import ValidationError

from leadline.auditor.records.logged_turn import JobEnding, LoggedTurn, TurnWords
from leadline.auditor.records.reply import Speaker
from leadline.bridges.base.clock import stamp

_COLUMNS = ("number", "at", "agent", "conversation", "place", "job", "session", "run", "parent", "ending")
_OWN = "parent = ''"
_CITED = " OR ".join(
    f"EXISTS (SELECT 1 FROM {table} WHERE iif(json_valid(doc), json_extract(doc, '$.speaker.run'), NULL) = turns.run)"
    for table in ("replies", "promises")
)


class Turns:
    """Only the portal reads them, and only for an operator, so they have no circle."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def begin(self, speaker: Speaker, at: datetime, words: Callable[[], TurnWords] = TurnWords) -> int:
        """Returns the number of the speaker's turn, and logs it first if it is new. Without a run, each is new."""
        if speaker.run and (known := self.of(speaker)):
            return known.number
        conversation = f"job {speaker.job}" if speaker.job else (speaker.chat and speaker.chat.key) or speaker.session
        row = stamp(at), speaker.agent, conversation, speaker.place, speaker.job or "", speaker.session, speaker.run
        parent = "coalesce((SELECT parent FROM conversations WHERE session = ?6), '')"
        query = f"INSERT INTO turns VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, {parent}, '', ?8)"
        return int(self._db.execute(query, (*row, words().model_dump_json(exclude_defaults=True))).lastrowid or 0)

    def set_words(self, number: int, words: TurnWords) -> None:
        self._db.execute(
            "UPDATE turns SET doc = ? WHERE number = ?", (words.model_dump_json(exclude_defaults=True), number)
        )

    def set_ending(self, number: int, ending: JobEnding) -> None:
        self._db.execute("UPDATE turns SET ending = ? WHERE number = ?", (ending, number))

    def set_parent(self, session: str, parent: str) -> None:
        self._db.execute("UPDATE turns SET parent = ? WHERE session = ?", (parent, session))

    def get(self, number: int) -> LoggedTurn | None:
        return next(iter(self._select("number = ?", number)), None)

    def has_any(self) -> bool:
        return bool(self._select("1"))

    def of(self, speaker: Speaker) -> LoggedTurn | None:
        return next(iter(self._select("session = ? AND run = ?", speaker.session, speaker.run)), None)

    def up_to(self, turn: LoggedTurn, most: int) -> list[LoggedTurn]:
        """Returns this turn and those before it in its conversation, the latest first."""
        return self._select("agent = ? AND conversation = ? AND number <= ?", *_place_of(turn), most=most)

    def after(self, turn: LoggedTurn, most: int) -> list[LoggedTurn]:
        return self._select("agent = ? AND conversation = ? AND number > ?", *_place_of(turn), most=most, order="")

    def delegates_of(self, turn: LoggedTurn, most: int) -> list[LoggedTurn]:
        """Returns the turns of the delegates that began between this turn and its session's next."""
        until = "coalesce((SELECT min(at) FROM turns WHERE session = ?1 AND at > ?2), '9')"
        where = f"parent != '' AND parent = ?1 AND at >= ?2 AND at < {until}"
        return self._select(where, turn.session, stamp(turn.at), most=most, order="")

    def latest_of_each(self, *, of_jobs: bool) -> list[tuple[LoggedTurn, int]]:
        """Returns the last turn of each job or of each other conversation, the latest first, and how many it has."""
        query = f"SELECT max(number), count(*) FROM turns WHERE {_OWN} AND (job != '') = ? GROUP BY agent, conversation"
        rows = self._db.execute(f"{query} ORDER BY 1 DESC", (of_jobs,)).fetchall()
        return [(turn, count) for number, count in rows if (turn := self.get(number))]

    def latest_of_job(self, job: str) -> LoggedTurn | None:
        return next(iter(self._select("job = ?", job)), None)

    def matching(self, has_words: Callable[[str], bool], most: int) -> list[LoggedTurn]:
        self._db.create_function("has_words", 1, has_words)
        texts = "SELECT group_concat(atom, ' ') FROM json_tree(doc) WHERE key IN ('request', 'text')"
        return self._select(f"doc != '{{}}' AND json_valid(doc) AND has_words(coalesce(({texts}), ''))", most=most)

    def drop_words_before(self, moment: datetime) -> None:
        self._db.execute("UPDATE turns SET doc = '{}' WHERE doc != '{}' AND at < ?", (stamp(moment),))

    def forget_before(self, moment: datetime) -> None:
        """Deletes old turns, except those that a kept reply or promise leads to."""
        self._db.execute(f"DELETE FROM turns WHERE at < ? AND doc = '{{}}' AND NOT ({_CITED})", (stamp(moment),))

    def _select(self, where: str, *values: object, most: int = 1, order: str = "DESC") -> list[LoggedTurn]:
        query = f"SELECT {', '.join(_COLUMNS)}, doc FROM turns WHERE {where} ORDER BY number {order} LIMIT {most:d}"
        found = []
        for *columns, doc in self._db.execute(query, values).fetchall():
            with suppress(ValidationError):
                fields = dict(zip(_COLUMNS, columns, strict=True))
                found.append(LoggedTurn.model_validate(fields | {"words": TurnWords.model_validate_json(doc)}))
        return found


def _place_of(turn: LoggedTurn) -> tuple[str, str, int]:
    return turn.agent, turn.conversation, turn.number
