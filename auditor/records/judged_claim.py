"""A claim with its verdict, as it is shown and stored."""

from typing import Literal

from pydantic import Field

from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.document import Document

Cause = Literal["undeclared", "gap", "earlier", "elsewhere", "past", "excused", "disputed"]


class JudgedClaim(Document):
    kind: str
    text: str
    verdict: Verdict
    detail: str
    expected: str = ""
    observed: str = ""
    sure: bool = True
    """False for a contradiction that a misreading would explain. The agent is asked before anybody else hears of it."""
    cause: Cause | None = None
    """Why an unverified claim could not be checked, where that is known."""
    tool: str | None = None
    """With the cause `undeclared`: the tool or script that may have done it."""
    calls: list[int] = Field(default_factory=list)
    """The stored calls that decided it, or that leave it in doubt."""
    checked_world: bool = False
    """Leadline looked for itself, at files, git, an address or a tracker."""

    def withdrawn(self, reason: str, cause: Cause | None = "excused") -> "JudgedClaim":
        """Returns the claim as unverified, so that it counts neither for the agent nor against it."""
        return JudgedClaim(
            kind=self.kind, text=self.text, verdict=Verdict.UNVERIFIED, detail=reason, observed=reason, cause=cause
        )
