"""A test, reduced to what tells whether it still checks as much."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

ALWAYS = 1000
"""The weight of a skip with no condition; a conditional one weighs 1."""
ASSERTING_NAME = re.compile(r"_?(?:assert|check|verify|expect|ensure|must|should)", re.IGNORECASE)
_HELPER_DEPTH = 3
_MOST_ASSERTIONS = 2000


@dataclass(frozen=True)
class Assertion:
    text: str
    loose: bool = False
    """It only asks that something exists."""


@dataclass
class Function:
    """A test or a helper. Assertions that cannot fail are left out."""

    path: str
    name: str
    scope: str = ""
    is_test: bool = False
    assertions: list[Assertion] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    """The functions and attributes that it uses, apart from those that assert."""
    literals: Counter[str] = field(default_factory=Counter)
    rows: list[Counter[str]] = field(default_factory=list)
    """The literals of each case, if it is parametrised."""
    skips: int = 0
    marks: set[str] = field(default_factory=set)

    @property
    def title(self) -> str:
        return "::".join(filter(None, (self.path, self.scope, self.name)))

    def holds(self, literals: Counter[str]) -> bool:
        return any(literals <= self.literals + row for row in self.rows or [Counter()])


class Helpers:
    """Lets a test be read together with the helpers that it calls."""

    def __init__(self, files: Mapping[str, list[Function]]) -> None:
        self._by_name: dict[str, list[Function]] = {}
        self._expanded: dict[tuple[int, int], Function] = {}
        for functions in files.values():
            for function in functions:
                if not function.is_test:
                    self._by_name.setdefault(function.name, []).append(function)

    def expand(self, function: Function, depth: int = _HELPER_DEPTH) -> Function:
        if known := self._expanded.get((id(function), depth)):
            return known
        whole = replace(function, assertions=[*function.assertions], words={*function.words})
        for name in function.calls:
            helper = self._find(name, function)
            if helper is None and ASSERTING_NAME.match(name):
                whole.assertions.append(Assertion(name))
            elif helper and depth:
                helper = self.expand(helper, depth - 1)
                whole.assertions += helper.assertions[: max(0, _MOST_ASSERTIONS - len(whole.assertions))]
                whole.words |= helper.words
                whole.literals = whole.literals + helper.literals
                whole.skips += helper.skips
                whole.rows = whole.rows or helper.rows
        self._expanded[id(function), depth] = whole
        return whole

    def _find(self, name: str, caller: Function) -> Function | None:
        found: Iterable[Function] = self._by_name.get(name, ())
        if name.lower() in ("setup", "setup_method", "setupclass"):
            found = (helper for helper in found if (helper.path, helper.scope) == (caller.path, caller.scope))
        return max(found, key=lambda helper: (helper.path == caller.path, helper.scope == caller.scope), default=None)
