"""The input and the type of an audit rule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from leadline.auditor.records.finding import DEFAULT_SEVERITIES, Finding
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.settings import Settings


@dataclass(frozen=True, slots=True)
class RuleCase:
    hypothesis: Hypothesis
    """The hypothesis, which sums up what rules need of its history: its last progress and the effort since."""
    settings: Settings
    now: datetime

    def finding(self, code: str, detail: str) -> Finding:
        return Finding(code, DEFAULT_SEVERITIES[code], detail, self.hypothesis.id)


Rule = Callable[[RuleCase], Iterable[Finding]]
