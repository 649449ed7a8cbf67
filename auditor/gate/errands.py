"""What the gate does by itself: corrections, follow-up runs and due promises. The user always gets an answer."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, Protocol

from leadline.auditor.claims.judged import JudgedClaim
from leadline.auditor.context import Auditor
from leadline.auditor.evidence import Verdict
from leadline.auditor.gate import promises, replies, wording
from leadline.auditor.gate.judging import Aids, judge
from leadline.auditor.gate.records import Chat, Outgoing, Reply, Speaker, Stage
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.model import Json
from leadline.bridges.channel import DeliveryError
from leadline.bridges.telegram.split import split_text

log = logging.getLogger(__name__)

# The gateway sends a reply just after the turn ends, and says so on most channels.
_SENDING_TIME = timedelta(seconds=4)
_UNHEARD_END = timedelta(seconds=45)
_LONGEST_RUN = timedelta(minutes=10)
_GIVE_UP_SENDING = timedelta(days=1)
_RETRY_PAUSE = timedelta(seconds=20)
_JOBS_PAUSE = timedelta(seconds=30)
_PIECE = 3000
_DIRECTIVES = re.compile(r"\[\[\s*(?:reply_to|audio_as_voice)[^\]]{0,100}\]\]")
_SILENCE = ("NO_REPLY", "HEARTBEAT_OK")


@dataclass(frozen=True)
class Run:
    status: Literal["running", "answered", "failed"]
    text: str = ""


class Gateway(Protocol):
    """Each method raises DeliveryError if the gateway cannot be reached."""

    def send(self, chat: Chat, message: Outgoing, reply_id: str) -> None: ...

    def follow_up(self, run: str, speaker: Speaker, message: str | None) -> Run:
        """With a message, starts the run unless it was started already. A run that the gateway forgot has failed."""

    def jobs(self) -> list[Json] | None: ...

    def read(self, agent: str, instructions: str, message: str) -> str:
        """What the agent's cheap model answers, within the second reader's deadline."""


def spoken(text: str) -> str:
    """What of an answer is meant for the user."""
    text = _DIRECTIVES.sub("", text).strip()
    return "" if text in _SILENCE else text


class Errands:
    def __init__(self, auditor: Auditor, gateway: Gateway) -> None:
        self._auditor, self._gateway = auditor, gateway
        self._paused: dict[str, datetime] = {}
        self._unrecorded: set[str] = set()
        """Replies whose next message went out while the ledger could not be written."""
        self._jobs_read: tuple[datetime, set[str]] | None = None

    def run(self) -> None:
        """One pass. Call it every second or so, from one thread."""
        with self._auditor.ledger.read() as tx:
            live, now = tx.replies.live(), tx.now
        self._paused = {name: until for name, until in self._paused.items() if now < until <= now + _GIVE_UP_SENDING}
        for reply in live:
            if reply.id in self._paused:
                continue
            try:
                while self._step(reply.id):
                    pass
            except DeliveryError as error:
                log.warning("The gate is waiting for the gateway: %s", error)
                self._paused[reply.id] = now + timedelta(seconds=error.retry_after or _RETRY_PAUSE.total_seconds())
        self._keep_promises()

    def _step(self, reply_id: str) -> bool:
        """Whether there may be another step at once."""
        with self._auditor.ledger.read() as tx:
            reply, now = tx.replies.get(reply_id), tx.now
        if not reply or not reply.is_live:
            return False
        if reply.outgoing:
            return self._send(reply, now)
        waited = abs(now - (reply.since or reply.at))
        is_over = now - reply.ended_at > _SENDING_TIME if reply.ended_at else None
        if reply.stage in (Stage.ASKED, Stage.REVISED_FALSELY):
            return (is_over or waited > _UNHEARD_END) and self._change(reply, replies.shown)
        if reply.stage is Stage.REVISING:
            return (is_over or waited > _LONGEST_RUN) and self._change(reply, _go_without_answer)
        return self._follow_up(reply, waited)

    def _change(self, reply: Reply, change: Callable[[Transaction, Auditor, Reply], None]) -> bool:
        """Unless a hook has moved the reply on since it was read."""
        with self._auditor.ledger.write() as tx:
            if (fresh := tx.replies.get(reply.id)) and fresh.stage is reply.stage:
                change(tx, self._auditor, fresh)
        return True

    def _send(self, reply: Reply, now: datetime) -> bool:
        try:
            if reply.speaker.chat and reply.id not in self._unrecorded:
                self._gateway.send(reply.speaker.chat, reply.outgoing[0], reply.id)
        except DeliveryError as error:
            if not error.permanent and now - reply.at < _GIVE_UP_SENDING:
                raise
            log.warning("A message of the gate was given up: %s", error)
        self._unrecorded.add(reply.id)
        with self._auditor.ledger.write() as tx:
            if fresh := tx.replies.get(reply.id):
                del fresh.outgoing[:1]
                replies.move(tx, fresh, fresh.stage)
        self._unrecorded.remove(reply.id)
        return True

    def _follow_up(self, reply: Reply, waited: timedelta) -> bool:
        if reply.stage is not Stage.FOLLOWING:
            if reply.false_alarm_by or (reply.withheld and not reply.speaker.prompted):
                return self._change(reply, _go_without_answer)
            run = self._gateway.follow_up(reply.follow_up_run, reply.speaker, self._message_for(reply))
            if run.status != "failed":
                return self._change(reply, lambda tx, _, fresh: replies.move(tx, fresh, Stage.FOLLOWING))
        else:
            run = self._gateway.follow_up(reply.follow_up_run, reply.speaker, None)
        if run.status == "running" and waited < _LONGEST_RUN:
            return False
        text = spoken(run.text)
        if (stands := text.strip(" .*`\"'").upper() == wording.STANDS) or not text:
            return self._change(reply, _let_stand if stands and reply.is_in_doubt else _go_without_answer)
        runs = [reply.follow_up_run] if reply.promise else [reply.speaker.run, reply.follow_up_run]
        aids = Aids(self._jobs, partial(self._gateway.read, reply.speaker.agent))
        try:
            claims = judge(self._auditor, reply.speaker, runs, text, reply.prompt, aids).claims
        except Exception:
            log.exception("A follow-up answer could not be judged, so it is let through")
            claims = []
        return self._change(reply, lambda tx, auditor, fresh: _pass_on(tx, auditor, fresh, text, claims))

    def _message_for(self, reply: Reply) -> str:
        with self._auditor.ledger.read() as tx:
            promise = tx.promises.get(reply.promise) if reply.promise else None
        return wording.wake_up(promise) if promise else wording.challenge(reply, withheld=reply.withheld)

    def _jobs(self) -> list[Json] | None:
        try:
            return self._gateway.jobs()
        except DeliveryError:
            return None

    def _keep_promises(self) -> None:
        """A job that runs once is deleted afterwards, so the store is read as soon as a promise is made."""
        with self._auditor.ledger.read() as tx:
            waiting, now = [promise for promise in tx.promises.live() if promise.state == "open"], tx.now
        read_at, known = self._jobs_read or (now, set())
        is_news = any(promise.id not in known or promises.is_overdue(promise, now) for promise in waiting)
        if not waiting or not (is_news or abs(now - read_at) > _JOBS_PAUSE):
            return
        jobs, self._jobs_read = self._jobs(), (now, {promise.id for promise in waiting})
        with self._auditor.ledger.write() as tx:
            promises.review(tx, self._auditor, jobs)


def _pass_on(tx: Transaction, auditor: Auditor, reply: Reply, text: str, claims: list[JudgedClaim]) -> None:
    unseen = spoken(reply.text) if reply.withheld else ""
    quotes = [claim.text.rstrip("…") for claim in reply.false_claims]
    replies.answered_again(tx, auditor, reply, text, claims)
    is_cleared = all(claim.verdict is not Verdict.CONTRADICTED for claim in (*reply.claims, *reply.second_claims))
    if unseen and is_cleared and not any(quote in text for quote in quotes):
        # The agent only said "that was a draft", and the user has yet to get the draft.
        _queue(reply, unseen)
    _queue(reply, reply.second_text or "")
    replies.move(tx, reply, Stage.DONE)


def _let_stand(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    replies.take_back(reply)
    promises.heard(tx, auditor, reply.speaker, reply.text)
    _go_without_answer(tx, auditor, reply)


def _go_without_answer(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    if reply.withheld:
        _queue(reply, spoken(reply.text))
        reply.withheld = False
    if reply.promise:
        promises.record_broken(tx, auditor, reply.promise, "the agent was woken and gave no answer")
    elif not reply.speaker.prompted:
        replies.report_unattended(tx, auditor, reply)
    replies.move(tx, reply, Stage.DONE)


def _queue(reply: Reply, text: str) -> None:
    *first, last = split_text(text, _PIECE) or [""]
    is_excused = reply.false_alarm_by or (reply.is_in_doubt and reply.speaker.prompted)
    correction = wording.correction(reply) if reply.false_claims and not is_excused else ""
    reply.outgoing += [*(Outgoing(text=piece) for piece in first), Outgoing(text=last, correction=correction)]
