"""Logs each turn's request and answers, masked and shortened, for as long as the operator keeps them."""

from datetime import datetime

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate.host import JobRun
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.logged_turn import JobEnding, LoggedAnswer, TurnWords
from leadline.auditor.records.reply import FOLLOW_UP_PREFIX, Reply, Speaker
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import head_and_tail

_LONGEST_REQUEST, _LONGEST_ANSWER, _MOST_ANSWERS, _MASKED = 2000, 8000, 20, 100_000
_LONGEST_ERROR = 300


def begin(tx: Transaction, auditor: Auditor, speaker: Speaker, request: str, at: datetime | None) -> None:
    """Logs the turn unless it is known. A follow-up run is shown with the reply that it follows."""
    if speaker.run and not speaker.run.startswith(FOLLOW_UP_PREFIX):
        tx.turns.begin(speaker, at or tx.now, lambda: TurnWords(request=_kept(auditor, request, _LONGEST_REQUEST)))


def add_answer(tx: Transaction, auditor: Auditor, reply: Reply, text: str) -> None:
    turn = tx.turns.of(reply.speaker) if reply.speaker.run else None
    if turn and (kept := _kept(auditor, text, _LONGEST_ANSWER)):
        turn.words.answers = [*turn.words.answers, LoggedAnswer(text=kept, reply=reply.id)][-_MOST_ANSWERS:]
        tx.turns.set_words(turn.number, turn.words)


def end_job_run(tx: Transaction, auditor: Auditor, run: JobRun) -> None:
    """Logs how the scheduler says that a run ended, even one of which Leadline saw nothing."""
    by_delivery: dict[bool | None, JobEnding] = {True: "delivered", False: "undelivered", None: "ok"}
    ending = by_delivery[run.was_delivered] if run.error is None else "failed"
    tx.turns.set_ending(number := tx.turns.begin(run.speaker, tx.now), ending)
    if ending in ("failed", "undelivered") and (turn := tx.turns.get(number)):
        turn.words.error = _kept(auditor, run.error or run.delivery_error, _LONGEST_ERROR)
        tx.turns.set_words(number, turn.words)


def _kept(auditor: Auditor, text: str, length: int) -> str:
    return head_and_tail(mask(head_and_tail(text, _MASKED)), length) if auditor.settings.gate.keep_words_days else ""
