"""Evidence, and the outcome of checking it.

An agent sends `Evidence`. It is pinned, which fixes its paths and commits, and is stored with a hypothesis as
`TrackedEvidence`. A `CheckJob` hands it to a check, whose `Outcome` the audit's rules may turn into a `Finding`.
"""

import hashlib
import json
import os
from datetime import datetime
from enum import Enum, StrEnum, auto
from functools import lru_cache
from pathlib import Path

from pydantic import ConfigDict, Field

from leadline.auditor.records.circles import EVERYONE
from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.homes import expand_home, home_for
from leadline.bridges.base.text import safe_line

MAX_TIMEOUT_SECONDS = 3600
SEALED = "sealed"
"""The field of stored evidence that holds its encrypted copy. It is seen only if that could not be opened."""
_DETAIL_WIDTH = 400


class Verdict(StrEnum):
    VERIFIED = "verified"
    CONTRADICTED = "contradicted"
    UNVERIFIED = "unverified"


VERDICT_MARKS = {"verified": "✅", "contradicted": "❌", "unverified": "❔", "pending": "⏳"}


class Reason(Enum):
    """Why an outcome is what it is, for the cases that code has to tell apart."""

    NO_SUCH_COMMIT = auto()
    EMPTY_COMMIT = auto()
    TIMED_OUT = auto()
    NO_TESTS_RAN = auto()
    NO_TEST_SUMMARY = auto()
    """The command ran, and nothing stood in its way, but it printed no runner's summary."""
    HTTP_NOT_FOUND = auto()
    HTTP_METHOD_NOT_ALLOWED = auto()
    HTTP_WRONG_ANSWER = auto()
    """A server answered, but with another status or without the expected text."""
    UNSUPPORTED = auto()
    """A claim is contradicted only because nothing backs it, which a misreading would explain as well."""
    PAST = auto()
    """Only a look at the world as it was then could tell."""
    NOT_A_CLAIM = auto()
    """The record shows that the words were no claim of the agent's, so they are left out."""


class Evidence(Document):
    """The fields of every kind. A check subclasses this to type its further ones."""

    model_config = ConfigDict(extra="allow")

    kind: str
    value: str = Field(max_length=8000)
    repo: str | None = None
    expect: str | None = Field(None, max_length=8000)
    cwd: str | None = None
    timeout_seconds: float | None = Field(None, gt=0, le=MAX_TIMEOUT_SECONDS)
    standing: bool = False

    def key(self) -> str:
        """Returns a digest that is equal for evidence that asserts the same thing."""
        assertion = {k: v for k, v in self.to_json(compact=True).items() if k not in ("standing", "timeoutSeconds")}
        return hashlib.sha256(json.dumps(assertion, sort_keys=True).encode()).hexdigest()[:20]


class Origin(Document):
    """Who supplied evidence, and from where. The entry point sets this; the agent never does."""

    model_config = ConfigDict(frozen=True)

    agent: str = "main"
    host: str = ""
    """The title of the program that runs the agent. Empty for the command line and the kernel."""
    workspace: str
    commands_refused: str | None = None
    """Why this agent may not have commands run, if the gateway would not let it run them."""
    files_elsewhere: bool = False
    """The agent works in a container or on another machine, so a missing file proves nothing."""
    circle: str = Field(EVERYONE, exclude=True)
    """The circle of the conversation that the evidence came from."""

    @property
    def home(self) -> Path:
        """The folder that the agent means by `~`."""
        return home_for(Path(self.workspace))

    def resolve(self, path: str | None, base: str | None = None) -> Path:
        """Returns an absolute path, from one that may hold `~` or be relative to `base` or else the workspace."""
        start = self.resolve(base) if base else self.workspace
        if path and path.startswith("~"):
            path = str(expand_home(path, self.home))
        return _joined(start, path or ".")


@lru_cache(maxsize=256)
def _joined(start: Path | str, path: str) -> Path:
    return Path(os.path.normpath(Path(start, path)))


class Outcome(Document):
    verdict: Verdict
    expected: str = ""
    observed: str
    identity: str | None = None
    """Changes when the thing seen is new work, as a file's content does. By default, the evidence's key."""
    made_at: Moment | None = None
    """When the thing seen was made, if it says."""
    value: float | None = None
    """The number that a metric printed."""
    weakened: list[str] = Field(default_factory=list)
    """How the test suite is weaker than at the base commit, one line each."""
    flaky: bool = False
    reason: Reason | None = Field(None, exclude=True)
    calls_named: tuple[str, ...] = Field((), exclude=True)
    """The labels of the tool calls that leave a claim in doubt."""
    calls: tuple[int, ...] = Field((), exclude=True)
    """The numbers of the stored tool calls that it rests on."""
    printed: str = Field("", exclude=True, repr=False)
    """What a command that ran tests printed, with no secret masked."""

    def __eq__(self, other: object) -> bool:
        """Compares only what is stored, so that a fresh outcome equals its stored copy."""
        return isinstance(other, Outcome) and self.model_dump() == other.model_dump()

    __hash__ = None  # type: ignore[assignment]

    @property
    def is_verified(self) -> bool:
        return self.verdict is Verdict.VERIFIED

    @property
    def is_contradicted(self) -> bool:
        return self.verdict is Verdict.CONTRADICTED

    @property
    def detail(self) -> str:
        if self.verdict is Verdict.CONTRADICTED and self.expected:
            return f"expected {self.expected}; observed {self.observed}"
        return self.observed


def verified(observed: str, *, identity: str | None = None, made_at: datetime | None = None) -> Outcome:
    outcome = Outcome(verdict=Verdict.VERIFIED, observed=safe_line(observed, _DETAIL_WIDTH))
    outcome.identity, outcome.made_at = identity, made_at
    return outcome


def contradicted(expected: str, observed: str, reason: Reason | None = None) -> Outcome:
    """Takes two short phrases, which are shown after the words "expected" and "observed"."""
    expected, observed = safe_line(expected, _DETAIL_WIDTH), safe_line(observed, _DETAIL_WIDTH)
    return Outcome(verdict=Verdict.CONTRADICTED, expected=expected, observed=observed, reason=reason)


def unverified(why: str, reason: Reason | None = None) -> Outcome:
    """Reports that the check could not tell, or that the evidence proves nothing. `why` should say what would help."""
    return Outcome(verdict=Verdict.UNVERIFIED, observed=safe_line(why, _DETAIL_WIDTH), reason=reason)
