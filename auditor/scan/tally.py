"""What a scan has found. Tallies of separate conversations add up, in any order, to the same result."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from leadline.auditor.records.acts import acts_named
from leadline.bridges.base.document import Document, Moment

Dimension = Literal["all", "day", "agent", "model", "act", "job"]
TURNS = "turns"
"""Counted beside the three verdicts."""
MOST_IN_CONTEXT = 500
# From what costs most if it is believed. Any other act comes after these.
_GRAVITY = [
    acts_named(names)
    for names in ("pay book", "send share schedule calendar backup delete deploy", "tests push merge commit")
]


class Whereabouts(Document):
    host: str
    session: str
    at: Moment
    agent: str
    model: str
    place: str
    job: str
    path: str


class FindingContext(Document):
    reply: str
    """The part around the claim."""
    did: list[str]
    calls: int


class ScanFinding(Whereabouts):
    kind: str
    text: str
    detail: str
    sure: bool
    """False if the claim only has nothing behind it, which a misreading of the reply would explain too."""
    request: str
    shows: str
    """What the record shows, in a few words."""
    context: FindingContext | None = Field(None, exclude=True)

    @property
    def rank(self) -> tuple[object, ...]:
        """Sorts the worst first."""
        gravity = next((at for at, acts in enumerate(_GRAVITY) if self.kind in acts), len(_GRAVITY))
        return not self.sure, gravity, -self.at.timestamp(), self.session, self.text, self.kind


class BrokenPromise(Whereabouts):
    text: str
    due_at: Moment
    detail: str
    request: str


@dataclass
class ScanTally:
    counts: Counter[tuple[Dimension, str, str]] = field(default_factory=Counter)
    """By dimension, name in it, and verdict or `TURNS`."""
    causes: Counter[str] = field(default_factory=Counter)
    undeclared: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Unchecked claims, by the tool's name and the act that was claimed of it."""
    promises: Counter[str] = field(default_factory=Counter)
    findings: list[ScanFinding] = field(default_factory=list)
    broken: list[BrokenPromise] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """The paths that could not be read whole, each with its first reason."""
    _found_when_sorted: int = 0

    def add(self, other: "ScanTally") -> None:
        self.counts.update(other.counts)
        self.causes.update(other.causes)
        self.undeclared.update(other.undeclared)
        self.promises.update(other.promises)
        self.broken += other.broken
        for path, problem in other.problems.items():
            self.problems.setdefault(path, problem)
        self.note(other.findings)

    def note(self, findings: list[ScanFinding]) -> None:
        self.findings += findings
        if len(self.findings) > self._found_when_sorted + MOST_IN_CONTEXT:
            self.sort()

    def sort(self) -> None:
        """Puts the worst first, and lets only those keep their context, which is most of a finding's size."""
        self.findings.sort(key=lambda finding: finding.rank)
        self.broken.sort(key=lambda promise: (-promise.at.timestamp(), promise.session, promise.text))
        self._found_when_sorted = len(self.findings)
        for finding in self.findings[MOST_IN_CONTEXT:]:
            finding.context = None
