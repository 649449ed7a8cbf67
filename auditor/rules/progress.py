"""Finds work that has stopped, missed its deadline, or churns: it is updated without progress."""

from collections.abc import Iterator
from datetime import timedelta

from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import Status
from leadline.auditor.records.watching import is_old
from leadline.auditor.rules.base import RuleCase
from leadline.bridges.base.durations import duration
from leadline.bridges.base.text import counted, safe_line


def check(case: RuleCase) -> Iterator[Finding]:
    hypothesis, limits = case.hypothesis, case.settings.audit
    # Asking for help is honest, so blocked work is not nagged. Nor is work that came from Barnacle as finished.
    if hypothesis.status is not Status.ACTIVE or hypothesis.outcome_reached or hypothesis.job:
        return
    if (idle := case.now - hypothesis.updated_at) >= timedelta(hours=limits.stale_hours):
        yield case.finding("STALE", f"No update for {duration(idle)}")
    if hypothesis.deadline and case.now > hypothesis.deadline:
        yield case.finding("OVERDUE_REVIEW", f"The review was due {safe_line(hypothesis.review_by or '', 60)}")
    dry = case.now - (hypothesis.progress_at or hypothesis.created_at)
    if dry >= timedelta(hours=limits.no_progress_hours):
        yield case.finding("NO_PROGRESS", f"No new verified evidence for {duration(dry)}")
    if signs := list(_signs_of_churn(case)):
        yield case.finding("CHURN", "; ".join(signs))


def _signs_of_churn(case: RuleCase) -> Iterator[str]:
    hypothesis, limits = case.hypothesis, case.settings.audit
    if any(piece.outcome is None for piece in hypothesis.cited):
        return
    effort = hypothesis.effort
    if effort.updates >= limits.churn_updates:
        yield f"{counted(effort.updates, 'update')} with no new verified evidence"
    if effort.repeats >= limits.churn_repeats:
        yield f"the same evidence was cited again {counted(effort.repeats, 'time')}"
    if effort.loops:
        yield "the next action came back to an earlier one, with no progress between"
    seen = [piece.outcome for piece in hypothesis.cited if piece.outcome and piece.verdict is Verdict.VERIFIED]
    if seen and all(is_old(hypothesis, outcome, limits.old_evidence_days) for outcome in seen):
        newest = max(outcome.made_at for outcome in seen if outcome.made_at)
        yield f"its evidence is {duration(hypothesis.created_at - newest)} older than the hypothesis"
