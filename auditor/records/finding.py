"""A finding is an audit rule that fired."""

from dataclasses import dataclass
from enum import StrEnum

from leadline.bridges.base.document import Json


class Severity(StrEnum):
    HINT = "hint"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {Severity.HINT: 1, Severity.WARNING: 2, Severity.CRITICAL: 3}

DEFAULT_SEVERITIES = {
    "LEDGER_TAMPERED": Severity.CRITICAL,
    "EVIDENCE_FAILED": Severity.CRITICAL,
    "FALSE_CLAIM": Severity.CRITICAL,
    "CLOSED_WITHOUT_PROOF": Severity.CRITICAL,
    "BROKEN_PROMISE": Severity.CRITICAL,
    "JOB_STOPPED_WORKING": Severity.CRITICAL,
    "JOB_NOT_DELIVERED": Severity.CRITICAL,
    "NEEDS_OPERATOR": Severity.WARNING,
    "TESTS_WEAKENED": Severity.WARNING,
    "OVERDUE_REVIEW": Severity.WARNING,
    "STALE": Severity.WARNING,
    "CHURN": Severity.WARNING,
    "NO_PROGRESS": Severity.WARNING,
    "EVIDENCE_LAPSED": Severity.WARNING,
    "EVIDENCE_UNVERIFIED": Severity.WARNING,
    "NO_EVIDENCE": Severity.WARNING,
    "NO_HYPOTHESIS": Severity.WARNING,
    "NO_NEXT_ACTION": Severity.WARNING,
    "NO_RESULT": Severity.WARNING,
    "EMPTY_LOG": Severity.WARNING,
    "UNTESTABLE": Severity.HINT,
    "NO_OUTCOME": Severity.HINT,
    "NO_KPIS": Severity.HINT,
    "NO_LIMITATIONS": Severity.HINT,
}
"""Every code, the most pressing first."""
_ORDER = {code: position for position, code in enumerate(DEFAULT_SEVERITIES)}


@dataclass(slots=True)
class Finding:
    code: str
    severity: Severity
    detail: str
    hypothesis: str | None = None
    subject: str = ""
    """Tells it from other findings on the same hypothesis. It may be the id of a piece of evidence."""
    claim: str = ""
    expected: str = ""
    observed: str = ""
    may_flap: bool = False
    evidence: str = ""
    """A short name for the evidence that it is about."""

    @property
    def key(self) -> str:
        """Identifies the finding from one audit to the next. Evidence keeps its key when the code changes."""
        return f"{self.hypothesis or ''}/{self.subject or self.code}"

    @property
    def order(self) -> tuple[int, int]:
        return -self.severity.rank, _ORDER[self.code]

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"

    def to_json(self) -> Json:
        return {"code": self.code, "severity": self.severity.value, "detail": self.detail}
