"""Judging an answer, and what each thing that the gateway then does means for it. The agent gets one chance."""

from collections.abc import Callable
from functools import cache

from leadline.auditor.claims.case import Jobs
from leadline.auditor.claims.judged import JudgedClaim
from leadline.auditor.claims.review import Review, review
from leadline.auditor.context import Auditor
from leadline.auditor.evidence import Origin, Verdict
from leadline.auditor.finding import Finding, Severity
from leadline.auditor.gate import promises, wording
from leadline.auditor.gate.records import Outgoing, Reply, Speaker, Stage
from leadline.auditor.gate.transcript import Transcript
from leadline.auditor.incidents import tracking
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.rules.registry import as_configured
from leadline.auditor.tasks.board import task_statuses
from leadline.bridges.secrets import mask

LONGEST_HELD = 40_000
_EXCERPT = 2000


def judge(
    auditor: Auditor, speaker: Speaker, text: str, jobs: Jobs | None, on_late: Callable[[Review], object] | None = None
) -> list[JudgedClaim]:
    with auditor.ledger.read() as tx:
        turn = Transcript(tx, speaker.session).turn(text, speaker.workspace)
    origin = None
    if speaker.workspace:
        origin = Origin(agent=speaker.agent, workspace=speaker.workspace, files_elsewhere=speaker.files_elsewhere)
    statuses = cache(lambda: task_statuses(auditor, speaker.workspace))
    return (
        review(
            turn,
            auditor.environment,
            origin,
            on_late=on_late,
            jobs=jobs,
            task_status=lambda t: statuses().get(t.lower()),
        )
    ).claims


def answered(auditor: Auditor, speaker: Speaker, text: str, jobs: Jobs | None = None) -> str | None:
    """The agent has an answer ready. Returns the challenge, if the gateway should ask for another."""
    mode, stored = auditor.settings.gate.mode, list[str]()
    assert mode != "off"
    claims = judge(auditor, speaker, text, jobs, lambda late: _learned_late(auditor, stored, late.claims))
    with auditor.ledger.write() as tx:
        if earlier := in_flight(tx, speaker.run):
            answered_again(tx, auditor, earlier, text, claims)
            move(tx, earlier, Stage.REVISED_FALSELY if earlier.false_claims else Stage.DONE)
            return None
        reply = Reply(speaker=speaker, mode=mode, at=tx.now, claims=claims)
        acts = bool(reply.false_claims) and mode != "observe"
        reply.text = mask(text)[: LONGEST_HELD if acts else _EXCERPT]
        if claims:
            reply.stage, reply.since = Stage.ASKED if acts else Stage.DONE, tx.now
            tx.replies.save(reply, "reply", {"mode": mode, "contradicted": bool(reply.false_claims)})
            _note_claims(tx, reply, claims, first=True)
            stored.append(reply.id)
        if not acts:
            promises.heard(tx, auditor, speaker, text)
        return wording.challenge(reply.false_claims, withheld=True) if acts else None


def answered_again(tx: Transaction, auditor: Auditor, reply: Reply, text: str, claims: list[JudgedClaim]) -> None:
    """The caller moves the reply on, which saves it."""
    reply.second_text, reply.second_claims, reply.withheld = mask(text)[:LONGEST_HELD], claims, False
    _note_claims(tx, reply, claims, first=bool(reply.promise))
    if not reply.promise:
        tx.history.append("reply.retried", {"mode": reply.mode, "stubborn": bool(reply.false_claims)}, **reply.about())
    if reply.false_claims:
        open_incident(tx, auditor, reply, "again after it was challenged" if not reply.promise else "on being woken")
    promises.heard(tx, auditor, reply.speaker, text, woken_for=reply.promise)


def _learned_late(auditor: Auditor, stored: list[str], claims: list[JudgedClaim]) -> None:
    """A slow check has finished, after the answer went out."""
    with auditor.ledger.write() as tx:
        if not stored or not (reply := tx.replies.get(stored[0])) or reply.false_claims or reply.second_text:
            return
        settled = [claim for claim in claims if claim not in reply.claims]
        reply.claims = claims
        _note_claims(tx, reply, settled, first=True)
        if reply.false_claims:
            tx.history.append("reply.late", {"mode": reply.mode}, **reply.about())
        if reply.false_claims and reply.mode != "observe":
            shown(tx, auditor, reply)
        else:
            move(tx, reply, reply.stage)


def _note_claims(tx: Transaction, reply: Reply, claims: list[JudgedClaim], *, first: bool) -> None:
    for claim in claims:
        if claim.verdict is not Verdict.UNVERIFIED:
            entry = claim.to_json() | {"first": first, "reply": reply.id, "session": reply.speaker.session}
            tx.history.append("claim", entry, **reply.about())


def in_flight(tx: Transaction, run: str) -> Reply | None:
    waiting = (Stage.ASKED, Stage.REVISING, Stage.REVISED_FALSELY, Stage.HELD, Stage.FOLLOWING)
    return next((r for r in tx.replies.live() if run and r.speaker.run == run and r.stage in waiting), None)


def move(tx: Transaction, reply: Reply, stage: Stage) -> None:
    if stage is not reply.stage:
        reply.stage, reply.since = stage, tx.now
    tx.replies.save(reply, "reply.moved", {"stage": stage.value})


def revising(tx: Transaction, run: str) -> None:
    """The gateway builds the run's prompt again, so it honours the revision and drops the first answer."""
    if (reply := in_flight(tx, run)) and reply.stage is Stage.ASKED:
        reply.withheld = True
        move(tx, reply, Stage.REVISING)


def ended(tx: Transaction, run: str) -> None:
    if reply := in_flight(tx, run):
        reply.ended_at = tx.now
        move(tx, reply, reply.stage)


def sending(tx: Transaction, run: str, *, can_hold: bool) -> Reply | None:
    """The gateway is about to send. A reply that comes back is to be cancelled if withheld, and else corrected."""
    reply = in_flight(tx, run)
    if not reply or reply.mode != "hold" or not reply.speaker.chat or reply.stage is Stage.REVISING:
        return None
    if reply.stage is Stage.FOLLOWING:
        return reply if reply.withheld else None
    if reply.stage is Stage.REVISED_FALSELY:
        move(tx, reply, Stage.DONE)
    elif can_hold and len(reply.text) < LONGEST_HELD:
        reply.withheld = True
        move(tx, reply, Stage.HELD)
    else:
        return None
    return reply


def shown(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    """A false answer has reached the user."""
    reply.outgoing.append(Outgoing(correction=wording.correction(reply)))
    if reply.second_text is not None:
        move(tx, reply, Stage.DONE)
    elif reply.speaker.prompted:
        move(tx, reply, Stage.FOLLOW_UP)
    else:
        # Nobody is in that conversation, and a scheduled job's session may be gone.
        open_incident(tx, auditor, reply, "in an unattended turn")
        move(tx, reply, Stage.DONE)


def open_incident(tx: Transaction, auditor: Auditor, reply: Reply, when: str) -> None:
    claim = reply.false_claims[0]
    detail = f'Agent {reply.speaker.agent} said "{claim.text}" {when}: {claim.detail}'
    finding = Finding(
        "FALSE_CLAIM", Severity.CRITICAL, detail, None, f"reply {reply.id}", claim.text, claim.expected, claim.observed
    )
    for configured in as_configured([finding], auditor.settings) if not reply.false_alarm_by else ():
        tracking.open_standalone(tx, configured, reply.speaker.agent)
