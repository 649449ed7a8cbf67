"""Tracks promises. A job or a delivery for the same chat and subject keeps one; else the agent is woken, once."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Literal

from leadline.auditor.auditor import Auditor
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.readers.promises import ReadPromise, is_stalling, news_in, read_promises
from leadline.auditor.claims.readers.promises.subjects import promised_subject, subject_of
from leadline.auditor.claims.readers.prose import read_prose
from leadline.auditor.claims.readers.request import read_request
from leadline.auditor.gate import instant_alerts
from leadline.auditor.gate.host import ScheduledJob
from leadline.auditor.gate.transcript import Transcript
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.acts import EVERY_ACT
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.reply import Promise, Reply, Speaker, Stage
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import local_time, safe_line

GRACE = timedelta(minutes=1)
WHEN_DONE = timedelta(minutes=2)
"""How long "I'll tell you when it's done" may take, when nothing is running."""
JOB_LATENESS = timedelta(minutes=15)
# A promise made this far in the future was dated by a wrong clock, and would otherwise never fall due.
_WRONG_CLOCK = timedelta(days=1)
_SUBJECT_WORDS, _A_REPORT, _A_STALL = 30, 60, 240


def read_answer(
    tx: Transaction, auditor: Auditor, speaker: Speaker, text: str, prompt: str, *, woken_for: str | None = None
) -> None:
    """Reads an answer to a person, which may keep earlier promises and make new ones."""
    # A job's own "I'll check again in an hour" is its schedule, and its report counts once it is delivered.
    if not speaker.prompted or not speaker.is_reachable:
        return
    read = promises_in(text, prompt, tx.now, auditor.settings.alerts.zone)
    if any(not new.due_at for new in read) and _is_anything_running(tx, auditor, speaker):
        read = [new for new in read if new.due_at]
    made = [new_promise(tx.now, speaker, new, text, prompt) for new in read]
    for promise in tx.promises.live():
        is_woken = promise.id == woken_for
        if not is_woken and not (_waits_in(promise, speaker) and promise.speaker.run != speaker.run):
            continue
        if renewed := next((new for new in made if new.kind == promise.kind and _may_be_same(promise, new)), None):
            # Waking the agent for each renewal could go on for ever.
            renewed.may_wake, renewed.subject = promise.may_wake and not is_woken, promise.subject or renewed.subject
            _settle(tx, promise, "replaced", "by a new promise")
        elif is_woken and (is_stalling(text) or not (news_in(text) or "?" in text or len(text) > _A_STALL)):
            record_broken(tx, auditor, promise.id, "the agent was woken, and only said that it is still working")
        elif is_woken or delivers(promise, text, tx.now):
            _settle(tx, promise, "kept", "late, on being woken" if is_woken else "by a later reply")
        elif not promise.has_later_reply and not is_stalling(text) and news_in(text):
            promise.has_later_reply = True
            tx.promises.save(promise, events.Saved(kind="promise.answered"))
    for promise in made:
        promise.may_wake &= not woken_for
        tx.promises.save(promise, events.Saved(kind="promised", text=promise.text))


def delivered(tx: Transaction, sender: Speaker, text: str) -> None:
    """Settles the promises that a job's report, or a message sent with a tool, has kept."""
    for promise in tx.promises.live():
        if _waits_in(promise, sender) and promise.speaker.run != sender.run and delivers(promise, text, tx.now):
            _settle(tx, promise, "kept", "by a later message")


def promises_in(text: str, prompt: str, now: datetime, zone: tzinfo) -> list[ReadPromise]:
    read = read_promises(text, now, zone, open_ended=True)
    return [] if read and read_request(prompt).wants_text else read


def new_promise(now: datetime, speaker: Speaker, read: ReadPromise, text: str, prompt: str) -> Promise:
    own = promised_subject(read.text)
    before = read_prose(text.partition(read.text.rstrip("…"))[0]).sentences[-1:]
    around = promised_subject(" ".join([*(sentence.text for sentence in before), mask(prompt)[:300]]))
    return Promise(
        speaker=speaker,
        text=read.text,
        kind=read.kind,
        context=safe_line(text, 1000),
        subject=sorted(own or around)[:_SUBJECT_WORDS],
        is_vague=not own,
        made_at=now,
        due_at=read.due_at or now + WHEN_DONE,
    )


def _subject(promise: Promise) -> set[str]:
    return promised_subject(promise.context) if promise.subject is None else set(promise.subject)


def _is_anything_running(tx: Transaction, auditor: Auditor, speaker: Speaker) -> bool:
    """Tells whether anything is running whose end the host will report to the agent."""
    transcript = Transcript(tx, speaker.session)
    record, _ = ToolRecord.of_turn(transcript.turn([speaker.run], "", None), auditor.effects)
    return transcript.has_working_delegate() or any(r.state is CallState.PENDING for r in record.receipts(EVERY_ACT))


def _waits_in(promise: Promise, speaker: Speaker) -> bool:
    then = promise.speaker
    is_there = then.chat.is_same(speaker.chat) if then.chat else then.session == speaker.session
    return promise.state == "open" and then.agent == speaker.agent and is_there


def _may_be_same(old: Promise, new: Promise) -> bool:
    return bool(_subject(old) & _subject(new)) or (new.kind == "report" and new.is_vague and not new.subject)


def delivers(promise: Promise, text: str, now: datetime) -> bool:
    """Tells whether a text keeps a promise. Small talk, "still working on it" and a far too early reminder do not."""
    subject, is_time = _subject(promise), now - promise.made_at >= (promise.due_at - promise.made_at) / 2
    if is_stalling(text) or (promise.kind == "reminder" and not is_time):
        return False
    news = news_in(text)
    return bool(subject & subject_of(news)) if subject else is_time and len(news) >= _A_REPORT


def is_overdue(promise: Promise, now: datetime) -> bool:
    return now > promise.due_at + GRACE


def check_promises(tx: Transaction, auditor: Auditor, jobs: Sequence[ScheduledJob]) -> None:
    for promise in tx.promises.live():
        if promise.state != "open":
            continue
        if (ahead := promise.made_at - tx.now) > _WRONG_CLOCK:
            promise.made_at, promise.due_at = tx.now, promise.due_at - ahead
            tx.promises.save(promise, events.Saved(kind="promise.redated"))
        if any(_will_keep(tx, job, promise) for job in jobs):
            _settle(tx, promise, "kept", "by a scheduled job")
        elif is_overdue(promise, tx.now):
            mode = auditor.settings.gate.mode
            if promise.may_wake and mode in ("correct", "hold"):
                promise.state = "woken"
                tx.promises.save(promise, events.Saved(kind="promise.woken"))
                waking = Reply(speaker=promise.speaker, mode=mode, at=tx.now, promise=promise.id, stage=Stage.FOLLOW_UP)
                tx.replies.save(waking, events.Saved(kind="reply.moved", stage=Stage.FOLLOW_UP))
            else:
                record_broken(tx, auditor, promise.id, "nothing was delivered or scheduled")


def _will_keep(tx: Transaction, job: ScheduledJob, promise: Promise) -> bool:
    then = promise.speaker
    is_there = job.chat.is_same(then.chat) if job.chat else job.session == then.session
    if not (is_there or (then.chat and then.chat.to in job.words)) or job.agent not in (None, then.agent):
        return False
    calls = Transcript(tx, then.session).calls_of(then.run)
    results = (call.output for call in calls if not call.error and "list" not in call.params[:40])
    is_from_its_turn = any(job.id in result for result in results)
    # With no time promised, the job that was made for it sets the time.
    has_no_time = promise.due_at - promise.made_at == WHEN_DONE and is_from_its_turn
    if not any(promise.made_at < run and (has_no_time or run <= promise.due_at + JOB_LATENESS) for run in job.runs):
        return False
    if _subject(promise) & subject_of(job.words):
        return True
    # Words cannot be compared where the promise has none, or the job was written in another alphabet.
    is_unsaid = not _subject(promise) or (promise.is_vague and promise.kind == "reminder")
    return is_from_its_turn and (is_unsaid or _is_latin(promise.text) != _is_latin(job.words))


def _is_latin(text: str) -> bool:
    return all(letter < "\u0250" for letter in text if letter.isalpha())


def stood_by(tx: Transaction, auditor: Auditor, promise_id: str) -> None:
    """Settles a promise that the woken agent says it has kept already."""
    if (promise := tx.promises.get(promise_id)) and promise.is_live and promise.has_later_reply:
        _settle(tx, promise, "kept", "by an earlier reply, the agent says")
    else:
        record_broken(tx, auditor, promise_id, "the agent was woken and gave no answer")


def record_broken(tx: Transaction, auditor: Auditor, promise_id: str, observed: str) -> None:
    if not (promise := tx.promises.get(promise_id)) or not promise.is_live:
        return
    _settle(tx, promise, "broken", observed)
    expected = f"a {promise.kind} by {local_time(promise.due_at, auditor.settings.alerts.zone)}"
    detail = f'Agent {promise.speaker.agent} promised "{promise.text}"; {observed}'
    subject = f"promise {promise.id}"
    finding = Finding("BROKEN_PROMISE", Severity.CRITICAL, detail, None, subject, promise.text, expected, observed)
    instant_alerts.raise_for(tx, auditor, promise.speaker, finding)


def _settle(tx: Transaction, promise: Promise, state: Literal["kept", "replaced", "broken"], how: str) -> None:
    promise.state, promise.how = state, how
    tx.promises.save(promise, events.Saved.from_stored(f"promise.{state}", {"how": how}))
