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
    for piece in case.hypothesis.tracked:
        if piece.role == "kpi" or not is_watched(case.hypothesis, piece, case.settings, case.now):
            continue
        if case.hypothesis.job and awaits_first_run(piece, case.now):
            continue
        if piece.failure:
            yield _failure(case, piece)
        elif piece.outcome and piece.verdict is Verdict.UNVERIFIED and piece.streak >= limit:
            finding = case.finding("EVIDENCE_UNVERIFIED", f"{piece.label}: {piece.outcome.observed}")
            yield replace(finding, subject=piece.id, evidence=piece.short_label, observed=piece.outcome.observed)
    for piece in case.hypothesis.tracked:
        if piece.outcome and piece.outcome.weakened and not piece.withdrawn and case.hypothesis.is_open:
            changes = piece.outcome.weakened
            more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
            finding = case.finding("TESTS_WEAKENED", f"{piece.label}: {safe_line('; '.join(changes[:3]), 400)}{more}")
            yield replace(finding, subject=f"{piece.id}/suite", evidence=piece.short_label)


def awaits_first_run(piece: TrackedEvidence, now: datetime) -> bool:
    """Tells whether a job was set up too recently to have produced anything."""
    minutes = (piece.evidence.model_extra or {}).get("freshWithinMinutes", _FIRST_RUN_MINUTES)
    return not piece.verified_at and now - piece.recorded_at < timedelta(minutes=minutes)


def _failure(case: RuleCase, piece: TrackedEvidence) -> Finding:
    failure, standing = piece.failure, piece.evidence.standing
    assert failure
    is_hidden = piece.outcome and piece.verdict is Verdict.UNVERIFIED
    since = f" (it can no longer be checked: {piece.outcome.observed})" if piece.outcome and is_hidden else ""
    detail = f"{piece.label}: {failure.detail}{since}"
    if piece.role == "acceptance":
        code, detail = "EVIDENCE_FAILED", f"Regression in the acceptance check {detail}"
    elif standing and piece.failures < case.settings.audit.standing_failures:
        code, detail = "EVIDENCE_LAPSED", f"Standing {detail}"
    elif piece.verified_at and not standing:
        code, detail = "EVIDENCE_LAPSED", f"{detail} (it verified on {piece.verified_at:%Y-%m-%d}: {piece.receipt})"
    else:
        code = "EVIDENCE_FAILED"
    names_itself = piece.evidence.kind in ("commit", "file")
    return replace(
        case.finding(code, detail),
        subject=piece.id,
        evidence=piece.short_label,
        claim=safe_line(piece.claim, 200),
        expected=failure.expected if names_itself else f"{piece.label}: {failure.expected}",
        observed=failure.observed + since,
        may_flap=standing or piece.role == "acceptance",
    )
