"""Tells which of a hypothesis's evidence is still under watch, and which is too old to count as progress."""

from datetime import datetime, timedelta

from leadline.auditor.records.evidence import Outcome
from leadline.auditor.records.hypothesis import Hypothesis, Status, TrackedEvidence
from leadline.auditor.records.settings import Settings

FORGOTTEN_AFTER_STALE_TIMES = 7


def is_watched(hypothesis: Hypothesis, piece: TrackedEvidence, settings: Settings, now: datetime) -> bool:
    if piece.withdrawn or hypothesis.archived:
        return False
    if piece.role == "kpi":
        return hypothesis.is_open
    if piece.role == "acceptance":
        # A regression that was seen in the window stays under watch after it.
        return in_regression_window(hypothesis, settings, now) or (is_proven(hypothesis) and bool(piece.failure))
    return hypothesis.is_open or not piece.outcome or bool(piece.failure) or piece.evidence.standing


def is_forgotten(hypothesis: Hypothesis, settings: Settings, now: datetime) -> bool:
    """Tells whether nobody has touched it for so long that checking it again serves no one."""
    idle = now - hypothesis.updated_at
    is_left = idle > timedelta(hours=settings.audit.stale_hours * FORGOTTEN_AFTER_STALE_TIMES)
    return is_left and not hypothesis.job and not in_regression_window(hypothesis, settings, now)


def is_proven(hypothesis: Hypothesis) -> bool:
    conclusion = hypothesis.conclusion
    return hypothesis.status is Status.CONFIRMED and conclusion is not None and conclusion.by == "evidence"


def in_regression_window(hypothesis: Hypothesis, settings: Settings, now: datetime) -> bool:
    conclusion = hypothesis.conclusion
    window = timedelta(days=settings.audit.regression_days)
    return is_proven(hypothesis) and conclusion is not None and conclusion.watched and now - conclusion.at < window


def is_old(hypothesis: Hypothesis, outcome: Outcome, days: float) -> bool:
    return outcome.made_at is not None and hypothesis.created_at - outcome.made_at > timedelta(days=days)
