"""Changes a hypothesis's status: active or blocked, then concluded, then archived. Every step can be undone."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Concatenate, ParamSpec

from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.hypotheses import telling
from leadline.auditor.hypotheses.rechecks import RecheckResult, check_now
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.history import AGENT, AUDITOR
from leadline.auditor.records import events
from leadline.auditor.records.circles import EVERYONE, OPERATORS, for_people, sees
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Conclusion, Effort, Hypothesis, Status, TrackedEvidence
from leadline.auditor.records.settings import Settings
from leadline.auditor.records.watching import in_regression_window, is_forgotten, is_watched
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import safe_line

P = ParamSpec("P")
_BLOCKED = "blocked"
_HONEST_EXITS = 'If it cannot be done, conclude as "refuted" or "abandoned", or use "block" to ask for help.'


def take(auditor: Auditor, step: Callable[Concatenate[Transaction, P], object], *args: P.args, **kw: P.kwargs) -> None:
    """Takes one of this module's steps in a transaction of its own."""
    with auditor.ledger.write() as tx:
        step(tx, *args, **kw)


def deciding_evidence(hypothesis: Hypothesis) -> list[TrackedEvidence]:
    return hypothesis.acceptance or [piece for piece in hypothesis.cited if not piece.withdrawn]


def confirm(auditor: Auditor, name: str, reason: str | None = None) -> None:
    """Runs the deciding checks now, and refuses unless they verify."""
    with auditor.ledger.read() as tx:
        hypothesis = find_hypothesis(tx, name)
    _require_unconcluded(hypothesis, Status.CONFIRMED)
    deciding = {piece.id for piece in deciding_evidence(hypothesis)}
    results = check_now(auditor, hypothesis, lambda piece: piece.id in deciding)
    refusal = _refusal(hypothesis, results) or _refusal_if_untelling(auditor, hypothesis.id, results)
    with auditor.ledger.write() as tx:
        hypothesis = find_hypothesis(tx, hypothesis.id)
        _require_unconcluded(hypothesis, Status.CONFIRMED)
        if {piece.id for piece in deciding_evidence(hypothesis)} != deciding:
            raise LeadlineError("Its checks changed while they ran; conclude again.")
        if refusal:
            contradicted = any(result.outcome.verdict is Verdict.CONTRADICTED for result in results)
            hypothesis.has_failed |= contradicted
            tx.hypotheses.save(hypothesis, events.Refused(reason=refusal, contradicted=contradicted), actor=AGENT)
        elif hypothesis.status is not Status.CONFIRMED or not hypothesis.outcome_reached:
            hypothesis.outcome_reached = True
            _conclude(tx, hypothesis, Status.CONFIRMED, Conclusion(at=tx.now, by="evidence", reason=reason), AGENT)
    if refusal:
        raise LeadlineError(f"{refusal} {_HONEST_EXITS}")


def _refusal(hypothesis: Hypothesis, results: list[RecheckResult]) -> str | None:
    def is_met(result: RecheckResult) -> bool:
        # Evidence that was seen to be false is not excused by hiding it from the check.
        excused = result.outcome.verdict is Verdict.UNVERIFIED and not (hypothesis.acceptance or result.piece.failure)
        return not result.outcome.weakened and (result.outcome.verdict is Verdict.VERIFIED or excused)

    unmet = [result for result in results if not is_met(result)]
    if not unmet and any(result.outcome.verdict is Verdict.VERIFIED for result in results):
        return None
    if not results:
        return "Not confirmed: it has no acceptance check and no evidence on its last action."
    reasons = [
        f"{r.piece.label} passes on a weakened suite ({r.outcome.weakened[0]})"
        if r.outcome.weakened
        else f"{r.piece.label} is {r.outcome.verdict} ({r.outcome.detail})"
        for r in (unmet or results)[:5]
    ]
    return f"Not confirmed: {'; '.join(reasons)}."


def _refusal_if_untelling(auditor: Auditor, name: str, results: list[RecheckResult]) -> str | None:
    """Refuses if all the evidence would hold without the work. The last action's may make up for the checks'."""
    with auditor.ledger.read() as tx:
        hypothesis = find_hypothesis(tx, name)
    current = [replace(result, piece=hypothesis.piece(result.piece.id) or result.piece) for result in results]
    if weakened := telling.why_weakened(hypothesis, current):
        return f"Not confirmed: {weakened}."
    if hypothesis.status is Status.CONFIRMED or not (why := telling.why_untelling(auditor, hypothesis, current)):
        return None
    others = {piece.id for piece in hypothesis.cited if not piece.withdrawn} if hypothesis.acceptance else set()
    cited = check_now(auditor, hypothesis, lambda piece: piece.id in others)
    if telling.why_untelling(auditor, hypothesis, cited) is None:
        return None
    return f"Not confirmed: {why}. {telling.WHAT_WOULD_COUNT}"


def confirm_by_word(tx: Transaction, name: str, operator: str, reason: str | None) -> Hypothesis:
    hypothesis = find_hypothesis(tx, name)
    _require_unconcluded(hypothesis, None)
    hypothesis.outcome_reached = True
    _conclude(tx, hypothesis, Status.CONFIRMED, Conclusion(at=tx.now, by=operator, reason=reason), operator)
    return hypothesis


def give_up(tx: Transaction, name: str, status: Status, reason: str | None, actor: str = AGENT) -> Hypothesis:
    """Refutes or abandons a hypothesis. That is always allowed, and takes back whatever evidence had failed."""
    hypothesis = find_hypothesis(tx, name)
    if not reason:
        raise LeadlineError(f'Say why it is {status}: send a "reason" (--reason on the command line).')
    failed = [piece for piece in hypothesis.tracked if piece.failure and not piece.withdrawn and piece.role == "action"]
    told = any(incident.announced for incident in tx.incidents.live(hypothesis=hypothesis.id))
    if actor == AGENT and (failed or told or hypothesis.status is Status.CONFIRMED):
        taken_back = f" That takes back {', '.join(piece.label for piece in failed[:3])}." if failed else ""
        _note(tx, hypothesis, f'{status} by the agent: "{safe_line(reason, 200)}".{taken_back}')
    for piece in hypothesis.tracked:
        is_unsettled = piece.failure or piece.evidence.standing or not piece.outcome
        if piece.role == "action" and is_unsettled and not piece.withdrawn:
            hypothesis.given_up.append(piece.model_copy())
            piece.withdrawn = f"{status}: {reason}"
    hypothesis.drop_settled()
    hypothesis.outcome_reached = False
    _conclude(tx, hypothesis, status, Conclusion(at=tx.now, by=actor, reason=reason), actor)
    for incident in tx.incidents.live(hypothesis=hypothesis.id):
        if incident.code not in ("LEDGER_TAMPERED", "FALSE_CLAIM"):
            transitions.resolve(tx, incident, f"the hypothesis was {status}", actor)
    return hypothesis


def _note(tx: Transaction, hypothesis: Hypothesis, taken_back: str) -> None:
    announcements.note(tx, f"↩️ {hypothesis.id}: {taken_back}", hypothesis.circle)


def _require_unconcluded(hypothesis: Hypothesis, allowed: Status | None) -> None:
    if hypothesis.archived or not (hypothesis.is_open or hypothesis.status is allowed):
        raise LeadlineError(f'"{hypothesis.id}" is {hypothesis.shown_status}. Use "reopen" first.')


def _conclude(tx: Transaction, hypothesis: Hypothesis, status: Status, conclusion: Conclusion, actor: str) -> None:
    resume(tx, hypothesis, actor)
    hypothesis.status, hypothesis.conclusion, hypothesis.updated_at = status, conclusion, tx.now
    event = events.Concluded(status=status, by=conclusion.by, reason=conclusion.reason)
    tx.hypotheses.save(hypothesis, event, actor=actor)


def block(tx: Transaction, auditor: Auditor, name: str, reason: str | None) -> Hypothesis:
    hypothesis = find_hypothesis(tx, name)
    _require_unconcluded(hypothesis, None)
    if not reason:
        raise LeadlineError('Say what you need from the operator: send a "reason" (--reason on the command line).')
    detail = f"The agent is blocked and asks for help: {safe_line(reason, 600)}"
    if not any(incident.detail == detail for incident in tx.incidents.live(hypothesis=hypothesis.id)):
        resume(tx, hypothesis, AGENT)
        finding = Finding("NEEDS_OPERATOR", Severity.WARNING, detail, hypothesis.id, _BLOCKED)
        announcements.ask_now(tx, auditor, transitions.open_standalone(tx, finding, hypothesis.agent))
    hypothesis.status, hypothesis.updated_at = Status.BLOCKED, tx.now
    tx.hypotheses.save(hypothesis, events.Blocked(reason=reason), actor=AGENT)
    return hypothesis


def resume(tx: Transaction, hypothesis: Hypothesis, actor: str) -> None:
    """Ends a block, if there is one. The caller saves the hypothesis."""
    if hypothesis.status is Status.BLOCKED:
        hypothesis.status = Status.ACTIVE
        for incident in tx.incidents.live(hypothesis=hypothesis.id, subject=_BLOCKED):
            transitions.resolve(tx, incident, "it is no longer blocked", actor)


def reopen(tx: Transaction, name: str, actor: str = AGENT) -> Hypothesis:
    """Undoes the last step: archived goes back to its conclusion, and a conclusion or a block back to active."""
    hypothesis = find_hypothesis(tx, name)
    was = hypothesis.shown_status
    if was == Status.ACTIVE:
        raise LeadlineError(f'"{hypothesis.id}" is active already.')
    if not hypothesis.archived:
        resume(tx, hypothesis, actor)
        is_blocked = actor != AGENT and _ask_again(tx, hypothesis, actor)
        hypothesis.status = Status.BLOCKED if is_blocked else Status.ACTIVE
        hypothesis.conclusion, hypothesis.outcome_reached = None, False
        hypothesis.effort = Effort()
        _watch_again(hypothesis)
        for incident in tx.incidents.live(hypothesis=hypothesis.id):
            if incident.subject in {piece.id for piece in hypothesis.acceptance}:
                transitions.resolve(tx, incident, "the confirmation was taken back", actor)
                _note(tx, hypothesis, "no longer confirmed; it is active again.")
    hypothesis.archived, hypothesis.updated_at = False, tx.now
    tx.hypotheses.save(hypothesis, events.Reopened(was=was), actor=actor)
    return hypothesis


def _ask_again(tx: Transaction, hypothesis: Hypothesis, actor: str) -> bool:
    """Reopens the requests that the conclusion ended. Returns whether one was a plea for help."""
    asked = tx.incidents.all(hypothesis=hypothesis.id, code="NEEDS_OPERATOR")
    at = hypothesis.conclusion and stamp(hypothesis.conclusion.at)
    ended = [one for one in asked if one.resolved_at and stamp(one.resolved_at) == at and one.subject != "run"]
    for incident in ended:
        transitions.reopen(tx, incident, actor)
    return any(incident.subject == _BLOCKED for incident in ended)


def _watch_again(hypothesis: Hypothesis) -> None:
    """Puts back the evidence that giving up took back. The next audit opens its incidents anew."""
    pieces = {piece.id: piece for piece in (*hypothesis.tracked, *hypothesis.given_up)}
    hypothesis.tracked, hypothesis.given_up = sorted(pieces.values(), key=lambda piece: int(piece.id[1:])), []


def archive(tx: Transaction, name: str, settings: Settings, actor: str = AGENT) -> Hypothesis:
    hypothesis = find_hypothesis(tx, name)
    if hypothesis.is_open:
        raise LeadlineError(f'"{hypothesis.id}" is {hypothesis.status}. Conclude it first.')
    if actor == AGENT and _is_still_watched(tx, hypothesis, settings):
        raise LeadlineError(f'"{hypothesis.id}" still has evidence under watch. It is archived by itself afterwards.')
    if not hypothesis.archived:
        hypothesis.archived = True
        tx.hypotheses.save(hypothesis, events.Archived(), actor=actor)
        for incident in tx.incidents.live(hypothesis=hypothesis.id):
            if incident.code != "LEDGER_TAMPERED":
                transitions.resolve(tx, incident, "the hypothesis was archived", actor)
    return hypothesis


def archive_if_finished(tx: Transaction, hypothesis: Hypothesis, settings: Settings) -> Hypothesis:
    if _is_left_for_good(tx, hypothesis, settings):
        give_up(
            tx, hypothesis.id, Status.ABANDONED, f"No update for {duration(tx.now - hypothesis.updated_at)}", AUDITOR
        )
        return archive(tx, hypothesis.id, settings, AUDITOR)
    rested = tx.now - hypothesis.updated_at > timedelta(days=settings.audit.archive_after_days)
    if hypothesis.is_open or not rested or _is_still_watched(tx, hypothesis, settings):
        return hypothesis
    return archive(tx, hypothesis.id, settings, AUDITOR)


def _is_left_for_good(tx: Transaction, hypothesis: Hypothesis, settings: Settings) -> bool:
    """Tells whether active work has lain so long that it is put away. Not while anything waits for the operator."""
    is_old = tx.now - hypothesis.updated_at > timedelta(days=settings.audit.abandon_after_days)
    if hypothesis.status is not Status.ACTIVE or not is_old or not is_forgotten(hypothesis, settings, tx.now):
        return False
    is_settled = not any(p.evidence.standing and not p.withdrawn for p in hypothesis.tracked)
    return is_settled and not _has_critical_incident(tx, hypothesis)


def _has_critical_incident(tx: Transaction, hypothesis: Hypothesis) -> bool:
    return any(i.is_open and i.severity is Severity.CRITICAL for i in tx.incidents.live(hypothesis=hypothesis.id))


def _is_still_watched(tx: Transaction, hypothesis: Hypothesis, settings: Settings) -> bool:
    if hypothesis.acceptance and in_regression_window(hypothesis, settings, tx.now):
        return True
    if any(is_watched(hypothesis, piece, settings, tx.now) for piece in hypothesis.tracked):
        return True
    return _has_critical_incident(tx, hypothesis)


def retract(tx: Transaction, name: str, which: str | None, reason: str | None) -> Hypothesis:
    """Takes back evidence for the agent, who names it by its id or its value."""
    hypothesis = find_hypothesis(tx, name)
    candidates = [piece for piece in hypothesis.tracked if piece.role == "action" and not piece.withdrawn]
    failed = [piece for piece in candidates if piece.failure]
    chosen = [p for p in candidates if which and _is_named(p, which)] if which or len(failed) != 1 else failed
    if len(chosen) != 1:
        listing = "; ".join(f"{piece.id} ({piece.label})" for piece in (failed or candidates)[:10]) or "none"
        raise LeadlineError(f'Send "evidence" with the id of one piece of evidence on an action: {listing}.')
    if not reason:
        raise LeadlineError('Say why you take it back: send a "reason" (--reason on the command line).')
    piece = chosen[0]
    incidents = tx.incidents.live(hypothesis=hypothesis.id, subject=piece.id)
    # A slip that is corrected before anyone was alerted is counted in the trends, and disturbs nobody.
    if any(incident.announced for incident in incidents) or (piece.evidence.standing and piece.verified_at):
        _note(tx, hypothesis, f'the agent took back {piece.label}: "{safe_line(reason, 200)}"')
    for incident in incidents:
        transitions.resolve(tx, incident, f"the agent retracted it: {safe_line(reason, 200)}", AGENT)
    withdraw(tx, hypothesis, piece, reason, AGENT)
    return hypothesis


def _is_named(piece: TrackedEvidence, which: str) -> bool:
    value = piece.evidence.value
    is_part = value.endswith(f"/{which}") or (len(which) > 6 and value.startswith(which))
    return which.lower() == piece.id or value == which or is_part


def withdraw(tx: Transaction, hypothesis: Hypothesis, piece: TrackedEvidence, reason: str, actor: str) -> None:
    piece.withdrawn = f"{actor}: {reason}"
    hypothesis.drop_settled()
    event = events.Retracted(piece=piece.id, evidence=piece.label, claim=piece.claim[:200], reason=reason)
    tx.hypotheses.save(hypothesis, event, actor=actor)


def admit_words(tx: Transaction, name: str, circle: str) -> None:
    """Prepares a hypothesis for words from `circle`. With words from two circles, it is for operators only."""
    if not (hypothesis := tx.hypotheses.get(name)) or hypothesis.circle == circle:
        return
    if not sees(for_people(circle), hypothesis.circle):
        raise LeadlineError("That name is taken in another conversation. Choose another.")
    hypothesis.circle = circle if hypothesis.circle == EVERYONE else OPERATORS
    tx.hypotheses.save(hypothesis, events.Saved(kind="circle.moved"))
    for incident in tx.incidents.all(hypothesis=hypothesis.id):
        incident.circle = hypothesis.circle
        tx.incidents.save(incident, events.Saved(kind="incident.watched"))
