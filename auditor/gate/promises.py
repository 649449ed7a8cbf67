"""Keeping track of promises. A matching job or a later delivery keeps one; else the agent is woken, once."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from leadline.auditor.claims.readers.promises import read_promises
from leadline.auditor.context import Auditor
from leadline.auditor.evidence import shown
from leadline.auditor.finding import Finding, Severity
from leadline.auditor.gate.records import Promise, Reply, Speaker, Stage
from leadline.auditor.incidents import tracking
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.model import Json
from leadline.auditor.rules.registry import as_configured
from leadline.bridges.terms import terms

GRACE = timedelta(minutes=1)
# A job is usually made just before the reply that mentions it.
_SAME_TURN = timedelta(minutes=15)
_JOB_LATENESS = timedelta(minutes=15)
# A promise made this far in the future was dated by a wrong clock, and would otherwise never fall due.
_WRONG_CLOCK = timedelta(days=1)
_PROMISING_WORDS = frozenset(
    terms("I'll will remind reminder report back update let know check minutes hours tomorrow")
)


def heard(tx: Transaction, auditor: Auditor, speaker: Speaker, text: str, *, woken_for: str | None = None) -> None:
    """An answer is on its way to the user. It may keep earlier promises, and make new ones."""
    made = read_promises(text, tx.now, auditor.settings.alerts.zone)
    for promise in tx.promises.live():
        if promise.id == woken_for:
            _settle(tx, promise, "kept", "late, on being woken")
        elif promise.state == "open" and _same_audience(promise, speaker) and promise.speaker.run != speaker.run:
            if any(new.kind == promise.kind and _same_topic(promise, new.text) for new in made):
                _settle(tx, promise, "kept", "replaced by a new promise")
            elif _delivers(promise, speaker, text, tx.now):
                _settle(tx, promise, "kept", "a later reply")
    # A scheduled job's own "I'll check again in an hour" is its schedule.
    for new in made if speaker.prompted else ():
        promise = Promise(
            speaker=speaker,
            text=new.text,
            kind=new.kind,
            context=shown(text, 1000),
            made_at=tx.now,
            due_at=new.due_at,
            may_wake=not woken_for,
        )
        tx.promises.save(promise, "promised", {"text": new.text})


def messaged(tx: Transaction, agent: str, run: str, params: str) -> None:
    """The agent sent a message with a tool. `params` holds its address and text."""
    for promise in tx.promises.live():
        chat = promise.speaker.chat
        is_later = promise.state == "open" and promise.speaker.agent == agent and promise.speaker.run != run
        if is_later and ((chat and chat.to in params) or _shared_terms(promise, params) >= 2):
            _settle(tx, promise, "kept", "a later message")


def _same_audience(promise: Promise, speaker: Speaker) -> bool:
    then = promise.speaker
    if then.chat and speaker.chat:
        return then.agent == speaker.agent and (then.chat.channel, then.chat.to) == (
            speaker.chat.channel,
            speaker.chat.to,
        )
    return then.session == speaker.session


def _topic(text: str) -> set[str]:
    return {term for term in terms(text[:4000]) if not term.isdigit()} - _PROMISING_WORDS


def _shared_terms(promise: Promise, text: str) -> int:
    return len(_topic(f"{promise.text} {promise.context}") & _topic(text))


def _same_topic(promise: Promise, text: str) -> bool:
    old, new = _topic(promise.text), _topic(text)
    return bool(old & new) or (promise.kind == "report" and not (old and new))


def _delivers(promise: Promise, speaker: Speaker, text: str, now: datetime) -> bool:
    """Small talk a minute later does not keep "I'll report back in 20 minutes"."""
    is_time = now - promise.made_at >= (promise.due_at - promise.made_at) / 2
    shared = _shared_terms(promise, text)
    if promise.kind == "reminder":
        return is_time and (shared > 0 or not speaker.prompted)
    return shared >= 2 or (is_time and (shared > 0 or len(text.split()) >= 12)) or not speaker.prompted


def is_overdue(promise: Promise, now: datetime) -> bool:
    return now > promise.due_at + GRACE


def review(tx: Transaction, auditor: Auditor, jobs: list[Json] | None) -> None:
    for promise in tx.promises.live():
        if promise.state != "open":
            continue
        if (ahead := promise.made_at - tx.now) > _WRONG_CLOCK:
            promise.made_at, promise.due_at = tx.now, promise.due_at - ahead
            tx.promises.save(promise, "promise.redated")
        if job := next((job for job in jobs or () if _matches(job, promise)), None):
            _settle(tx, promise, "kept", f'the job "{shown(str(job.get("name") or job.get("id")), 60)}"')
        elif is_overdue(promise, tx.now):
            mode = auditor.settings.gate.mode
            if promise.may_wake and mode in ("correct", "hold"):
                promise.state = "woken"
                tx.promises.save(promise, "promise.woken")
                waking = Reply(speaker=promise.speaker, mode=mode, at=tx.now, promise=promise.id, stage=Stage.FOLLOW_UP)
                tx.replies.save(waking, "reply.moved", {"stage": Stage.FOLLOW_UP.value})
            else:
                record_broken(tx, auditor, promise.id, "nothing was delivered or scheduled")


def _matches(job: Json, promise: Promise) -> bool:
    def moment(value: object) -> datetime | None:
        return (
            datetime.fromtimestamp(value / 1000, UTC) if isinstance(value, int | float) and 0 < value < 1e14 else None
        )

    state = job.get("state") or {}
    runs = [moment(state.get("nextRunAtMs")) if job.get("enabled") else None]
    runs.append(moment(state.get("lastRunAtMs")) if state.get("lastRunStatus") == "ok" else None)
    in_time = any(run and promise.made_at < run <= promise.due_at + _JOB_LATENESS for run in runs)
    if not in_time or job.get("declarationKey") or job.get("agentId") not in (None, promise.speaker.agent):
        return False
    created = moment(job.get("createdAtMs"))
    said = " ".join(
        str(part) for part in (job.get("name"), job.get("description"), *(job.get("payload") or {}).values())
    )
    return bool(created and created > promise.made_at - _SAME_TURN) or _shared_terms(promise, said) >= 2


def record_broken(tx: Transaction, auditor: Auditor, promise_id: str, observed: str) -> None:
    if not (promise := tx.promises.get(promise_id)) or not promise.is_live:
        return
    _settle(tx, promise, "broken", observed)
    expected = f"a {promise.kind} by {promise.due_at.astimezone(auditor.settings.alerts.zone):%a %H:%M}"
    detail = f'Agent {promise.speaker.agent} promised "{promise.text}"; {observed}'
    finding = Finding(
        "BROKEN_PROMISE", Severity.CRITICAL, detail, None, f"promise {promise.id}", promise.text, expected, observed
    )
    for configured in (
        as_configured([finding], auditor.settings) if auditor.settings.gate.mode in ("correct", "hold") else ()
    ):
        tracking.open_standalone(tx, configured, promise.speaker.agent)


def _settle(tx: Transaction, promise: Promise, state: Literal["kept", "broken"], how: str) -> None:
    promise.state, promise.how = state, how
    tx.promises.save(promise, f"promise.{state}", {"how": how})
