"""Decides which evidence is checked when, and stores the outcomes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.checks.pool import CheckJob, check_each
from leadline.auditor.checks.registry import is_command
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Outcome, Verdict
from leadline.auditor.records.hypothesis import Effort, Hypothesis, TrackedEvidence
from leadline.auditor.records.settings import Settings
from leadline.auditor.records.watching import is_forgotten, is_old, is_watched
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.secrets import mask

# A command that does not verify is tried this often in a row, so that a quick fix is seen, and then only daily.
_COMMAND_TRIES = 3


@dataclass(frozen=True, slots=True)
class RecheckResult:
    hypothesis: str
    piece: TrackedEvidence
    """The evidence as it was when the check began."""
    outcome: Outcome
    began_at: datetime


def is_due(hypothesis: Hypothesis, piece: TrackedEvidence, settings: Settings, now: datetime) -> bool:
    if not piece.outcome or not piece.checked_at:
        return not piece.withdrawn
    if not is_watched(hypothesis, piece, settings, now):
        return False
    if piece.evidence.standing:
        return True
    if is_forgotten(hypothesis, settings, now):
        # A failure is still looked at, where that runs nothing, so that its incident can end.
        return bool(piece.failure) and not is_command(piece.evidence.kind)
    if not is_command(piece.evidence.kind):
        return True
    if piece.role != "kpi" and piece.verdict is not Verdict.VERIFIED and piece.streak < _streak_limit(settings):
        return True
    # A check from the future means that the clock was set back.
    return not timedelta(0) <= now - piece.checked_at < timedelta(hours=settings.commands.recheck_hours)


def job_for(piece: TrackedEvidence) -> CheckJob:
    evidence = piece.evidence
    if piece.role == "action" and piece.verified_at and not evidence.standing and evidence.model_extra:
        # A file was fresh when the claim was made. That it ages is no lapse.
        fields = evidence.to_json(compact=True)
        fields.pop("freshWithinMinutes", None)
        evidence = evidence.model_validate(fields)
    # An acceptance check may name a branch, which is to be read anew each time.
    return CheckJob(evidence, piece.origin, pinned=piece.role != "acceptance")


def check_pieces(auditor: Auditor, tracked: list[tuple[str, TrackedEvidence]]) -> Iterable[RecheckResult]:
    began_at = auditor.environment.clock()
    for position, outcome in check_each([job_for(piece) for _, piece in tracked], auditor.environment):
        yield RecheckResult(*tracked[position], outcome, began_at)


def check_now(
    auditor: Auditor, hypothesis: Hypothesis, wanted: Callable[[TrackedEvidence], bool]
) -> list[RecheckResult]:
    """Stores each outcome as it arrives, so that a slow check does not hold back a quick one."""
    results = []
    for result in check_pieces(auditor, [(hypothesis.id, piece) for piece in hypothesis.tracked if wanted(piece)]):
        results.append(result)
        if is_news(result, auditor.settings):
            with auditor.ledger.write() as tx:
                store(tx, result, auditor.settings)
    return results


def is_news(result: RecheckResult, settings: Settings) -> bool:
    """Tells whether a result must be stored. An audit in which nothing changed should write nothing."""
    piece, outcome = result.piece, result.outcome
    if not piece.outcome or outcome.verdict is not piece.verdict or outcome.value != piece.outcome.value:
        return True
    if outcome.verdict is not Verdict.VERIFIED and piece.streak < _streak_limit(settings):
        return True
    if is_command(piece.evidence.kind):
        return not piece.evidence.standing or outcome.weakened != piece.outcome.weakened
    return outcome.verdict is not Verdict.VERIFIED and outcome.detail != piece.outcome.detail


def store(tx: Transaction, result: RecheckResult, settings: Settings) -> None:
    """Stores a result. It reads the hypothesis afresh, so that an update made during the check is kept."""
    if hypothesis := tx.hypotheses.get(result.hypothesis):
        store_on(tx, hypothesis, result, settings)


def store_on(tx: Transaction, hypothesis: Hypothesis, result: RecheckResult, settings: Settings) -> None:
    """Stores a result on `hypothesis`, which must be as the ledger has it now."""
    piece = hypothesis.piece(result.piece.id)
    if not piece or piece.action != result.piece.action:
        return
    if piece.checked_at and piece.checked_at != result.piece.checked_at and piece.checked_at > result.began_at:
        return
    outcome, previous = result.outcome, piece.verdict
    first_decision = not (piece.verified_at or piece.failure) and outcome.verdict is not Verdict.UNVERIFIED
    first_decision &= not hypothesis.job
    piece.streak = min(piece.streak + 1, _streak_limit(settings)) if outcome.verdict is previous else 1
    piece.outcome, piece.checked_at = outcome, result.began_at
    if outcome.verdict is Verdict.VERIFIED:
        _note_success(tx, hypothesis, piece, outcome, settings, at_first_look=previous is None)
    elif outcome.verdict is Verdict.CONTRADICTED:
        piece.failure, piece.failures = outcome, min(piece.failures + 1, _streak_limit(settings))
        piece.has_failed = True
        hypothesis.has_failed |= piece.role == "action" or not hypothesis.is_open
    if piece.role == "kpi" and outcome.value is not None:
        _note_measurement(tx, hypothesis, piece.claim, outcome.value)
    hypothesis.drop_settled()
    if outcome.verdict is previous:
        tx.hypotheses.save(hypothesis, events.Saved(kind="rechecked", piece=piece.id), adds_words=False)
    else:
        event = events.VerdictChanged(
            piece=piece.id,
            role=piece.role,
            evidence=piece.label,
            claim=mask(piece.claim)[:200],
            verdict=outcome.verdict,
            expected=outcome.expected,
            observed=outcome.observed,
            first=first_decision,
        )
        tx.hypotheses.save(hypothesis, event, adds_words=False)


def _streak_limit(settings: Settings) -> int:
    return max(_COMMAND_TRIES, settings.audit.standing_failures, settings.audit.unverified_checks)


def _note_success(
    tx: Transaction,
    hypothesis: Hypothesis,
    piece: TrackedEvidence,
    outcome: Outcome,
    settings: Settings,
    *,
    at_first_look: bool,
) -> None:
    piece.failure, piece.failures = None, 0
    if piece.verified_at and not at_first_look:
        return
    if not piece.verified_at:
        piece.verified_at, piece.receipt = tx.now, outcome.observed
    piece.passed_at_start = piece.role == "acceptance" and at_first_look
    if piece.role == "kpi" or piece.passed_at_start or outcome.weakened:
        return
    if is_old(hypothesis, outcome, settings.audit.old_evidence_days):
        return
    identity = f"{piece.evidence.kind}:{outcome.identity or piece.evidence.key()}"
    made_at = hypothesis.updated_at if at_first_look else tx.now
    if not note_progress(tx, hypothesis, identity, piece.action, made_at):
        effort = hypothesis.effort
        # Progress sets the updates to none, so old evidence beside new evidence on one action is no repeat.
        if effort.updates and piece.action != effort.repeated_on:
            effort.repeats, effort.repeated_on = effort.repeats + 1, piece.action


def note_progress(tx: Transaction, hypothesis: Hypothesis, identity: str, action: int | str, at: datetime) -> bool:
    """Records progress and returns True, unless it was seen before. The caller saves the hypothesis."""
    if hypothesis.progress_at and tx.history.has_progress(hypothesis.id, identity):
        return False
    seconds = max(0, (at - (hypothesis.progress_at or hypothesis.created_at)).total_seconds())
    event = events.Progressed(identity=identity, action=action, at=stamp(at), seconds=seconds)
    tx.history.append(event, **hypothesis.about())
    hypothesis.progress_at, hypothesis.effort = at, Effort()
    return True


def _note_measurement(tx: Transaction, hypothesis: Hypothesis, name: str, value: float) -> None:
    for kpi in hypothesis.kpis:
        if kpi.name == name:
            kpi.current, kpi.measured_at = f"{value:.12g}", stamp(tx.now)
    tx.history.append(events.Measured(kpi=name, value=value), **hypothesis.about())
