"""Evidence points at proof; an outcome is what a check saw when it looked."""

import hashlib
import json
import os
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from pydantic import ConfigDict, Field

from leadline.auditor.records.circles import EVERYONE
from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.text import safe_line

MAX_TIMEOUT_SECONDS = 3600
_DETAIL_WIDTH = 400


class Verdict(StrEnum):
    VERIFIED = "verified"
    CONTRADICTED = "contradicted"
    UNVERIFIED = "unverified"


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
        """Equal for evidence that asserts the same thing."""
        assertion = {k: v for k, v in self.to_json(compact=True).items() if k not in ("standing", "timeoutSeconds")}
        return hashlib.sha256(json.dumps(assertion, sort_keys=True).encode()).hexdigest()[:20]


class Origin(Document):
    """Who supplied evidence, and from where. A way in sets this; the agent never does."""

    model_config = ConfigDict(frozen=True)

    agent: str = "main"
    workspace: str
    commands_refused: str | None = None
    """Why this agent may not have commands run, if the gateway would not let it run them."""
    files_elsewhere: bool = False
    """The agent works in a container or on another machine, so a missing file proves nothing."""
    circle: str = Field(EVERYONE, exclude=True)
    """That of the conversation which it came from."""

    def resolve(self, path: str | None, base: str | None = None) -> Path:
        """An absolute path, from one that may hold `~` or be relative to `base` or else the workspace."""
        start = self.resolve(base) if base else self.workspace
        return _joined(start, os.path.expanduser(path or "."))  # noqa: PTH111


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

    @property
    def detail(self) -> str:
        if self.verdict is Verdict.CONTRADICTED and self.expected:
            return f"expected {self.expected}; observed {self.observed}"
        return self.observed


def _outcome(verdict: Verdict, expected: str, observed: str) -> Outcome:
    return Outcome(
        verdict=verdict,
        expected=expected and safe_line(expected, _DETAIL_WIDTH),
        observed=safe_line(observed, _DETAIL_WIDTH),
    )


def verified(observed: str, *, identity: str | None = None, made_at: datetime | None = None) -> Outcome:
    """Seen to hold."""
    outcome = _outcome(Verdict.VERIFIED, "", observed)
    outcome.identity, outcome.made_at = identity, made_at
    return outcome


def contradicted(expected: str, observed: str) -> Outcome:
    """Seen not to hold. Both are short phrases: they follow the words "expected" and "observed"."""
    return _outcome(Verdict.CONTRADICTED, expected, observed)


def unverified(reason: str) -> Outcome:
    """Could not tell, or the evidence proves nothing. Say what would help."""
    return _outcome(Verdict.UNVERIFIED, "", reason)
