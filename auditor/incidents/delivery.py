"""Sends what is in the outbox. A row is marked sent only after its channel has delivered it."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.ledger.database import Ledger, LedgerError, Transaction
from leadline.auditor.ledger.outbox import OutboxRow
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line
from leadline.bridges.channels.channel import Channel, DeliveryError

log = logging.getLogger(__name__)

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 2, 300
_LONGEST_RETRY_AFTER = timedelta(days=1)
_LATE, _STALE = timedelta(minutes=5), timedelta(hours=1)

_Attempt = tuple[str, str | None, float]
# By message. On a full disk a message goes out and that cannot be noted; it must not then go out every second.
_unrecorded: dict[str | None, _Attempt] = {}


def deliver(auditor: Auditor, channels: Mapping[str, Channel]) -> None:
    """Sends what is due, in order. Returns at once if another thread or process is sending."""
    from filelock import FileLock, Timeout

    for route, channel in channels.items():
        if not _next_due(auditor, route):
            continue
        try:
            # The system frees this lock when its holder is killed, which a claim stored in the ledger would not be.
            with FileLock(auditor.home / f"{route}.lock", timeout=0):
                while queued := _next_due(auditor, route):
                    _attempt(auditor, channel, queued)
        except Timeout:
            continue
        except OSError as error:
            raise LeadlineError(f"Cannot write in {auditor.home}: {error.strerror}.") from None


def _next_due(auditor: Auditor, route: str) -> OutboxRow | None:
    with auditor.ledger.read() as tx:
        queued = tx.outbox.next_waiting(route)
    return queued if queued and queued.is_due else None


def _attempt(auditor: Auditor, channel: Channel, queued: OutboxRow) -> None:
    key = queued.message.id
    state, reason, wait = _unrecorded[key] = _unrecorded.get(key) or _send(channel, _dated(auditor, queued))
    with auditor.ledger.write() as tx:
        tx.outbox.record_attempt(queued, state, error=reason, wait=wait)
        if state == "sent" and not queued.attempts:
            tx.outbox.retry_lost_alerts()
    del _unrecorded[key]


def _dated(auditor: Auditor, queued: OutboxRow) -> OutboxRow:
    """Marks a message that comes late, since what it says may no longer hold."""
    if (age := auditor.environment.clock() - queued.created_at) < _STALE:
        return queued
    text = f"{queued.message.text}\n\nThis is {duration(age)} late. /planner shows how things stand now."
    return replace(queued, message=replace(queued.message, text=text))


def _send(channel: Channel, queued: OutboxRow) -> _Attempt:
    state, reason, wait = "sent", None, 0.0
    try:
        channel.send(queued.message)
    except Exception as error:
        failure = error if isinstance(error, DeliveryError) else DeliveryError(f"{type(error).__name__}: {error}")
        state, reason = "failed" if failure.permanent else "waiting", safe_line(str(failure), 200)
        backoff = min(_FIRST_WAIT_SECONDS * 2 ** min(queued.attempts, 10), _LONGEST_WAIT_SECONDS)
        wait = min(failure.retry_after or backoff, _LONGEST_RETRY_AFTER.total_seconds())
        log.warning("A message was not delivered: %s", reason)
    return state, reason, wait


def problems(tx: Transaction, routes: tuple[str, ...]) -> list[str]:
    found = []
    for route in routes:
        what = "Alerts" if route == "chat" else "Webhook calls"
        last, waiting = tx.outbox.last_tried(route), tx.outbox.next_waiting(route)
        if last and last.state == "failed":
            reason = (last.error or "").rstrip(".")
            found.append(f"{what} are not arriving: {reason}. Fix that, then run `leadline doctor --send-test`.")
        elif lost := tx.outbox.lost_alert(route) or (
            waiting if waiting and waiting.error and last != waiting else None
        ):
            found.append(
                f"An alert has not arrived: {(lost.error or '').rstrip('.')}. It is tried again after each audit."
            )
        elif waiting and tx.now - waiting.created_at > _LATE:
            reason = waiting.error or "nothing is running that can send them"
            found.append(f"{what} have waited {duration(tx.now - waiting.created_at)}: {reason}.")
    return found


def retry_failed(auditor: Auditor, route: str) -> None:
    with auditor.ledger.write() as tx:
        tx.outbox.retry_failed(route)


def current_chat(ledger: Ledger, configured: str) -> str:
    """Returns a Telegram chat's id. A group gets a new one when it becomes a supergroup."""
    with suppress(LedgerError), ledger.read() as tx:
        return str(tx.meta.get(f"telegramChat:{configured}", configured))
    return configured


def note_chat_move(ledger: Ledger, configured: str, moved_to: object) -> None:
    with ledger.write() as tx:
        tx.meta.set(f"telegramChat:{configured}", str(moved_to))
