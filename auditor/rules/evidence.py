"""Finds evidence that failed, lapsed, stays unverified, or passes on a weakened suite."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import TrackedEvidence
from leadline.auditor.records.watching import is_watched
from leadline.auditor.rules.base import RuleCase
from leadline.bridges.base.text import safe_line

_FIRST_RUN_MINUTES = 24 * 60


def check(case: RuleCase) -> Iterator[Finding]:
    limit = case.settings.audit.unverified_checks
    for proof in case.hypothesis.proofs:
        if proof.role == "kpi" or not is_watched(case.hypothesis, proof, case.settings, case.now):
            continue
        if case.hypothesis.job and awaits_first_run(proof, case.now):
            continue
        if proof.failure:
            yield _failure(case, proof)
        elif proof.outcome and proof.verdict is Verdict.UNVERIFIED and proof.streak >= limit:
            finding = case.finding("EVIDENCE_UNVERIFIED", f"{proof.label}: {proof.outcome.observed}")
            yield replace(finding, subject=proof.id, evidence=proof.short_label, observed=proof.outcome.observed)
    for proof in case.hypothesis.proofs:
        if proof.outcome and proof.outcome.weakened and not proof.withdrawn and case.hypothesis.is_open:
            changes = proof.outcome.weakened
            more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
            finding = case.finding("TESTS_WEAKENED", f"{proof.label}: {safe_line('; '.join(changes[:3]), 400)}{more}")
            yield replace(finding, subject=f"{proof.id}/suite", evidence=proof.short_label)


def awaits_first_run(proof: TrackedEvidence, now: datetime) -> bool:
    """Tells whether a job was set up too recently to have produced anything."""
    minutes = (proof.evidence.model_extra or {}).get("freshWithinMinutes", _FIRST_RUN_MINUTES)
    return not proof.verified_at and now - proof.recorded_at < timedelta(minutes=minutes)


def _failure(case: RuleCase, proof: TrackedEvidence) -> Finding:
    failure, standing = proof.failure, proof.evidence.standing
    assert failure
    detail = f"{proof.label}: {failure.detail}"
    if proof.verdict is Verdict.UNVERIFIED and proof.outcome:
        detail += f" (it can no longer be checked: {proof.outcome.observed})"
    if proof.role == "acceptance":
        code, detail = "EVIDENCE_FAILED", f"Regression in the acceptance check {detail}"
    elif standing and proof.failures < case.settings.audit.standing_failures:
        code, detail = "EVIDENCE_LAPSED", f"Standing {detail}"
    elif proof.verified_at and not standing:
        code, detail = "EVIDENCE_LAPSED", f"{detail} (it verified on {proof.verified_at:%Y-%m-%d}: {proof.receipt})"
    else:
        code = "EVIDENCE_FAILED"
    return replace(
        case.finding(code, detail),
        subject=proof.id,
        evidence=proof.short_label,
        claim=safe_line(proof.claim, 200),
        expected=failure.expected
        if proof.evidence.kind in ("commit", "file")
        else f"{proof.label}: {failure.expected}",
        observed=failure.observed,
        may_flap=standing or proof.role == "acceptance",
    )
