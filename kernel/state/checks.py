"""A run's checks and claims, as they are stored."""

from typing import Literal

from pydantic import Field

from leadline.auditor.records.evidence import Evidence, Outcome, Verdict
from leadline.bridges.base.document import Document


class FailingTests(Document):
    count: int = 0
    names: list[str] = Field(default_factory=list)
    """As many as the runner printed."""

    def beyond(self, earlier: "FailingTests") -> list[str]:
        """Returns the failures that `earlier` lacks. Where names are missing, only the counts can be compared."""
        are_named = len(earlier.names) >= earlier.count
        if new := [name for name in self.names if are_named and name not in earlier.names]:
            return new
        return [f"{self.count - earlier.count} more than before"] if self.count > earlier.count else []


class RunCheck(Document):
    evidence: Evidence
    by: Literal["caller", "model", "project", "experience"]
    """`project` is the project's own suite, and `experience` a check that caught a failure in an earlier run."""
    learned_as: str | None = None
    is_owed: bool = False
    """The goal is that it passes, or an earlier run at this task left it failing, so an old failure is no excuse."""
    passed_before: bool = False
    untried: bool = False
    """Nothing is known of how it stood before the work."""
    failing_before: FailingTests | None = None
    """Set if it failed before the work, or had no tests to run."""
    without_change: Literal["fails", "passes", "unknown"] | None = None
    """How it does with the run's tests but without the rest of its changes, if the last review tried that."""
    outcome: Outcome | None = None
    """The outcome when it was last checked."""
    excused: bool = False
    """It does not pass, but nothing shows that the run made it worse."""
    caught: bool = False
    """It failed a review."""
    objected_at: str = ""
    """The workspace's fingerprint when a review last objected to it."""

    @property
    def holds(self) -> bool:
        return bool(self.outcome and self.outcome.verdict is Verdict.VERIFIED and not self.outcome.weakened)

    @property
    def is_guard(self) -> bool:
        """Returns whether it only has to be no worse than it was. Nobody chose it for this goal."""
        return self.by in ("project", "experience") and not self.is_owed

    @property
    def counts(self) -> bool:
        """Returns whether passing shows any work, because it fails without that work."""
        if self.without_change:
            return self.without_change == "fails"
        return not (self.passed_before or self.untried)

    @property
    def shows_work(self) -> bool:
        return self.counts and (self.holds or self.without_change == "fails")


class RunClaim(Document):
    """The fields of a `JudgedClaim` that a run stores and shows."""

    kind: str
    text: str
    verdict: Verdict
    detail: str
