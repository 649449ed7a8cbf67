"""Messages that wait for delivery. A row commits with the change that caused it."""

import json
import sqlite3
import uuid
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from leadline.bridges.base.clock import stamp
from leadline.bridges.channels.channel import Button, Message
from leadline.bridges.channels.telegram.split import split_text

CHAT = "chat"
WEBHOOK = "webhook"
# Short enough for every chat channel to send a row as one message, so a crash repeats at most one.
_CHAT_LIMIT = 3500
_KEEP_SENT = timedelta(days=30)
_LOST_ALERT = "state = 'failed' AND json_extract(message, '$.kind') NOT IN ('digest', 'reminder')"


@dataclass(frozen=True)
class OutboxRow:
    id: int
    message: Message
    state: str
    """`waiting`, `sent`, or `failed` for good."""
    created_at: datetime
    is_due: bool
    attempts: int
    error: str | None


class Outbox:
    def __init__(self, db: sqlite3.Connection, now: datetime) -> None:
        self._db, self._now = db, now

    def add(self, routes: tuple[str, ...], message: Message) -> None:
        for route in routes:
            texts = split_text(message.text, _CHAT_LIMIT) if route == CHAT else [message.text]
            for position, text in enumerate(texts, 1):
                buttons = message.buttons if position == len(texts) else ()
                details = message.details if route == WEBHOOK else {}
                part = replace(message, id=uuid.uuid4().hex, text=text, buttons=buttons, details=details)
                self._db.execute(
                    "INSERT INTO outbox (route, message, state, created_at, due_at) VALUES (?, ?, 'waiting', ?, ?)",
                    (route, json.dumps(asdict(part)), stamp(self._now), stamp(self._now)),
                )

    def next_waiting(self, route: str) -> OutboxRow | None:
        return self._first("route = ? AND state = 'waiting' ORDER BY id", route)

    def last_tried(self, route: str) -> OutboxRow | None:
        return self._first("route = ? AND attempts > 0 ORDER BY id DESC", route)

    def record_attempt(self, queued: OutboxRow, state: str, *, error: str | None = None, wait: float = 0) -> None:
        self._db.execute(
            "UPDATE outbox SET state = ?, attempts = attempts + 1, error = ?, tried_at = ?, due_at = ? WHERE id = ?",
            (state, error, stamp(self._now), stamp(self._now + timedelta(seconds=wait)), queued.id),
        )

    def lost_alert(self, route: str) -> OutboxRow | None:
        return self._first(f"route = ? AND {_LOST_ALERT} ORDER BY id DESC", route)

    def retry_lost_alerts(self) -> None:
        """Queues again what a channel refused. A digest or a reminder is not worth having late, since others follow."""
        self._db.execute(f"UPDATE outbox SET state = 'waiting', due_at = ? WHERE {_LOST_ALERT}", (stamp(self._now),))

    def retry_failed(self, route: str) -> None:
        afresh = "state = 'waiting', attempts = 0, error = NULL, tried_at = NULL, due_at = ?"
        self._db.execute(f"UPDATE outbox SET {afresh} WHERE route = ? AND state != 'sent'", (stamp(self._now), route))

    def replace_unsent(self, other: "Outbox") -> None:
        """Drops the messages that are not sent yet, and takes those of `other`."""
        self._db.execute("DELETE FROM outbox WHERE state != 'sent'")
        columns = "route, message, state, created_at, due_at, tried_at, attempts, error"
        unsent = other._db.execute(f"SELECT {columns} FROM outbox WHERE state != 'sent' ORDER BY id")
        self._db.executemany(f"INSERT INTO outbox ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", unsent)

    def prune(self) -> None:
        is_over = f"state != 'waiting' AND NOT ({_LOST_ALERT})"
        self._db.execute(f"DELETE FROM outbox WHERE {is_over} AND due_at < ?", (stamp(self._now - _KEEP_SENT),))

    def _first(self, where: str, route: str) -> OutboxRow | None:
        # A try that lies in the future means that the clock was turned back, and then there is no wait to keep.
        is_due = "tried_at IS NULL OR ?1 < tried_at OR ?1 >= due_at"
        query = f"SELECT id, message, state, created_at, {is_due}, attempts, error FROM outbox WHERE {where} LIMIT 1"
        if not (row := self._db.execute(query, (stamp(self._now), route)).fetchone()):
            return None
        fields = json.loads(row[1])
        fields["buttons"] = tuple(tuple(Button(**button) for button in line) for line in fields["buttons"])
        return OutboxRow(row[0], Message(**fields), row[2], datetime.fromisoformat(row[3]), bool(row[4]), *row[5:])
