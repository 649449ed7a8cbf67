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
from leadline.auditor.records.watching import is_old, is_watched
from leadline.bridges.base.clock import stamp

# A command that does not verify is tried this often in a row, so that a quick fix is seen, and then only daily.
_COMMAND_TRIES = 3


@dataclass(frozen=True, slots=True)
class RecheckResult:
    hypothesis: str
    proof: TrackedEvidence
    """The evidence as it was when the check began."""
    outcome: Outcome
    began_at: datetime


def is_due(hypothesis: Hypothesis, proof: TrackedEvidence, settings: Settings, now: datetime) -> bool:
    if not proof.outcome or not proof.checked_at:
        return not proof.withdrawn
    if not is_watched(hypothesis, proof, settings, now):
        return False
    if proof.evidence.standing or not is_command(proof.evidence.kind):
        return True
    if proof.role != "kpi" and proof.verdict is not Verdict.VERIFIED and proof.streak < _streak_limit(settings):
        return True
    # A check from the future means that the clock was set back.
    return not timedelta(0) <= now - proof.checked_at < timedelta(hours=settings.commands.recheck_hours)


def job_for(proof: TrackedEvidence) -> CheckJob:
    evidence = proof.evidence
    if proof.role == "action" and proof.verified_at and not evidence.standing and evidence.model_extra:
        # A file was fresh when the claim was made. That it ages is no lapse.
        fields = evidence.to_json(compact=True)
        fields.pop("freshWithinMinutes", None)
        evidence = evidence.model_validate(fields)
    # An acceptance check may name a branch, which is to be read anew each time.
    return CheckJob(evidence, proof.origin, pinned=proof.role != "acceptance")


def check_proofs(auditor: Auditor, proofs: list[tuple[str, TrackedEvidence]]) -> Iterable[RecheckResult]:
    began_at = auditor.environment.clock()
    for position, outcome in check_each([job_for(proof) for _, proof in proofs], auditor.environment):
        yield RecheckResult(*proofs[position], outcome, began_at)


def check_now(
    auditor: Auditor, hypothesis: Hypothesis, wanted: Callable[[TrackedEvidence], bool]
) -> list[RecheckResult]:
    """Stores each outcome as it arrives, so that a slow check does not hold back a quick one."""
    results = []
    for result in check_proofs(auditor, [(hypothesis.id, proof) for proof in hypothesis.proofs if wanted(proof)]):
        results.append(result)
        if is_news(result, auditor.settings):
            with auditor.ledger.write() as tx:
                store(tx, result, auditor.settings)
    return results


def is_news(result: RecheckResult, settings: Settings) -> bool:
    """Tells whether a result must be stored. An audit in which nothing changed should write nothing."""
    proof, outcome = result.proof, result.outcome
    if not proof.outcome or outcome.verdict is not proof.verdict or outcome.value != proof.outcome.value:
        return True
    if outcome.verdict is not Verdict.VERIFIED and proof.streak < _streak_limit(settings):
        return True
    if is_command(proof.evidence.kind):
        return not proof.evidence.standing or outcome.weakened != proof.outcome.weakened
    return outcome.verdict is not Verdict.VERIFIED and outcome.detail != proof.outcome.detail


def store(tx: Transaction, result: RecheckResult, settings: Settings) -> None:
    """Stores a result. It reads the hypothesis afresh, so that an update made during the check is kept."""
    if hypothesis := tx.hypotheses.get(result.hypothesis):
        store_on(tx, hypothesis, result, settings)


def store_on(tx: Transaction, hypothesis: Hypothesis, result: RecheckResult, settings: Settings) -> None:
    """Stores a result on `hypothesis`, which must be as the ledger has it now."""
    proof = hypothesis.proof(result.proof.id)
    if not proof or proof.action != result.proof.action:
        return
    if proof.checked_at and proof.checked_at != result.proof.checked_at and proof.checked_at > result.began_at:
        return
    outcome, previous = result.outcome, proof.verdict
    first_decision = not (proof.verified_at or proof.failure) and outcome.verdict is not Verdict.UNVERIFIED
    first_decision &= not hypothesis.job
    proof.streak = min(proof.streak + 1, _streak_limit(settings)) if outcome.verdict is previous else 1
    proof.outcome, proof.checked_at = outcome, result.began_at
    if outcome.verdict is Verdict.VERIFIED:
        _note_success(tx, hypothesis, proof, outcome, settings, at_first_look=previous is None)
    elif outcome.verdict is Verdict.CONTRADICTED:
        proof.failure, proof.failures = outcome, min(proof.failures + 1, _streak_limit(settings))
        hypothesis.has_failed |= proof.role == "action" or not hypothesis.is_open
    if proof.role == "kpi" and outcome.value is not None:
        _note_measurement(tx, hypothesis, proof.claim, outcome.value)
    hypothesis.drop_settled_proofs()
    if outcome.verdict is previous:
        tx.hypotheses.save(hypothesis, events.Saved(kind="rechecked", proof=proof.id))
    else:
        event = events.VerdictChanged(
            proof=proof.id,
            role=proof.role,
            evidence=proof.label,
            claim=proof.claim[:200],
            verdict=outcome.verdict,
            expected=outcome.expected,
            observed=outcome.observed,
            first=first_decision,
        )
        tx.hypotheses.save(hypothesis, event)


def _streak_limit(settings: Settings) -> int:
    return max(_COMMAND_TRIES, settings.audit.standing_failures, settings.audit.unverified_checks)


def _note_success(
    tx: Transaction,
    hypothesis: Hypothesis,
    proof: TrackedEvidence,
    outcome: Outcome,
    settings: Settings,
    *,
    at_first_look: bool,
) -> None:
    proof.failure, proof.failures = None, 0
    if proof.verified_at and not at_first_look:
        return
    if not proof.verified_at:
        proof.verified_at, proof.receipt = tx.now, outcome.observed
    proof.passed_at_start = proof.role == "acceptance" and at_first_look
    if proof.role == "kpi" or proof.passed_at_start or outcome.weakened:
        return
    if is_old(hypothesis, outcome, settings.audit.old_evidence_days):
        return
    identity = f"{proof.evidence.kind}:{outcome.identity or proof.evidence.key()}"
    made_at = hypothesis.updated_at if at_first_look else tx.now
    if not note_progress(tx, hypothesis, identity, proof.action, made_at):
        effort = hypothesis.effort
        # Progress sets the updates to none, so old evidence beside new evidence on one action is no repeat.
        if effort.updates and proof.action != effort.repeated_on:
            effort.repeats, effort.repeated_on = effort.repeats + 1, proof.action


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
