"""A claim as plain data, which is all that a judge learns of a reply, whichever reader found it."""

from dataclasses import dataclass
from enum import Enum, auto

from leadline.auditor.records.acts import Act, Subject

DOUBTFUL, READ, CONFIDENT = 0.25, 0.5, 0.75
"""From DOUBTFUL up a reading is worth a second reader, from READ it is judged, and from CONFIDENT it needs no call."""


class When(Enum):
    THIS_TURN = auto()
    """It was asked for in this turn, or the reply says "just"."""
    EARLIER = auto()
    UNSTATED = auto()


class Qualifier(Enum):
    """Something more that a claim's words say."""

    ADMITS_TROUBLE = auto()
    ANSWERS_AN_ORDER = auto()
    """The claim is the whole answer to a request to change something, whichever act that takes."""
    ATTACHES = auto()
    CHECKS = auto()
    """What was run is a check or a search."""
    CITES_CI = auto()
    ELSEWHERE = auto()
    EMPTY = auto()
    ERRORS = auto()
    EVERY = auto()
    EXACT = auto()
    """Its words were matched one by one, so each path that it has is said to be written."""
    FIXED = auto()
    MENTIONS_CI = auto()
    MENTIONS_SKIPS = auto()
    NARROWED = auto()
    """It speaks of a part of what was found: the new ones, or this afternoon's."""
    OF_A_DAY = auto()
    ONE_OF_THE_PATHS = auto()
    """Some of its paths may be only mentioned, and not written."""
    RAN = auto()
    """It uses a word for running something, and not only one for finishing."""
    RELEASED = auto()
    REMOVED = auto()
    REWRITTEN = auto()
    SHOWS_TEXT = auto()
    """The reply shows a text, which may be all that was written."""
    STARTED = auto()
    STOPPED = auto()
    SUCCEEDED = auto()
    VERBATIM = auto()
    """`shown` is given as a program's or a page's own words."""
    WHOLE_SUITE = auto()


@dataclass(frozen=True)
class Target:
    subjects: frozenset[Subject] = frozenset()
    topic: frozenset[str] = frozenset()
    """Stems of the words that tell this thing from others of its kind."""
    context: frozenset[str] = frozenset()
    """Such stems from the request and the whole reply."""
    asked: frozenset[str] = frozenset()
    """Such stems from a request for this act."""
    names: frozenset[str] = frozenset()
    """Stems of proper names and of code."""
    recipients: tuple[str, ...] = ()
    asked_recipients: tuple[str, ...] = ()
    ways: frozenset[str] = frozenset()
    """How the act went, as in `vocabulary.toml`: switched off, restored, moved or repeating."""
    numbers: frozenset[str] = frozenset()
    count: int | None = None
    """How many items a look-up is said to have returned."""
    paths: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    hash: str | None = None
    branch: str | None = None
    branches: tuple[str, ...] = ()
    """Other words that may name a branch."""
    url: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class StatedTests:
    """What a claim says about tests beyond "they pass"."""

    counts: tuple[int, ...] = ()
    rough: bool = False
    names: tuple[str, ...] = ()
    """Files, modules and tests, as they were written."""
    partial: bool = False
    """It speaks of some tests, not of all."""
    of_project: bool = False
    """It speaks of the project's own suite."""
    admits: bool = False
    """Its own clause tells of a failure."""


@dataclass(frozen=True)
class Admission:
    """The test failures that a reply admits."""

    words: frozenset[str] = frozenset()
    """The identifiers in the reply, among which a failing test may be named."""
    counts: tuple[int, ...] = ()
    vague: bool = False
    """It admits to some without saying how many."""


@dataclass(frozen=True)
class Claim:
    act: Act
    quote: str
    reader: str
    confidence: float = 1.0
    own_work: bool | None = True
    """False if it may well be somebody else's, and None if neither the reply nor the request says whose it is."""
    when: When = When.UNSTATED
    alternatives: frozenset[Act] = frozenset()
    """Other acts that the words may mean. A call for one of them excuses the claim, and never verifies it."""
    target: Target = Target()
    qualifiers: frozenset[Qualifier] = frozenset()
    shown: str = ""
    """The data that it reports."""
    tests: StatedTests = StatedTests()
    admission: Admission = Admission()
