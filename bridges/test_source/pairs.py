"""Follows each test from the base to today, and says which now check less."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import chain, islice

from leadline.bridges.base.text import counted
from leadline.bridges.test_source.cases import ALWAYS, Assertion, Function

_RENAMED = 0.75
# Following renames compares every missing test with every new one.
_MOST_COMPARISONS = 200_000


class SuiteComparison:
    def __init__(self, before: list[Function], after: list[Function]) -> None:
        self.pairs: list[tuple[Function, Function]] = []
        self._missing, self._added = before, after
        self._pair_by(lambda test: (test.title, str(test.assertions)))
        self._pair_by(lambda test: test.title)
        self._pair_by(lambda test: (test.name, _content(test)))
        self._pair_by(_content)
        self._follow_renames()
        self._pair_by(_shape)
        self._changed = [(old, new) for old, new in self.pairs if _content(old) != _content(new)]
        self._gained = Counter(assertion for test in self._added for assertion in test.assertions)
        for old, new in self._changed:
            self._gained += Counter(new.assertions) - Counter(old.assertions)

    def _pair_by(self, key: Callable[[Function], Hashable]) -> None:
        waiting: dict[Hashable, list[Function]] = {}
        for test in reversed(self._added):
            waiting.setdefault(key(test), []).append(test)
        missing = []
        for test in self._missing:
            if found := waiting.get(key(test)):
                self.pairs.append((test, found.pop()))
            else:
                missing.append(test)
        self._missing, self._added = missing, [test for tests in waiting.values() for test in tests]

    def _follow_renames(self) -> None:
        if len(self._missing) * len(self._added) > _MOST_COMPARISONS:
            self._pair_by(lambda test: test.name)
            return
        missing = []
        for old in self._missing:
            # A table that took in several tests must stay free for all of them.
            scored = [(_likeness(old, new), new) for new in self._added if old.rows or not new.rows]
            score, best = max(scored, key=lambda entry: entry[0], default=(0.0, old))
            if score >= _RENAMED and not self._is_merge(old, best):
                self.pairs.append((old, best))
                self._added = [test for test in self._added if test is not best]
            else:
                missing.append(old)
        self._missing = missing

    @staticmethod
    def _is_merge(old: Function, new: Function) -> bool:
        return len(new.assertions) > len(old.assertions) and set(old.assertions) <= set(new.assertions)

    def weakenings(self) -> Iterator[str]:
        for old in self._missing:
            absorbing = [self._absorbing_test(old, row) for row in old.rows or [Counter()]]
            if any(test and test.skips > old.skips for test in absorbing):
                yield f"{old.title} is newly skipped"
            elif not all(absorbing) and not self._was_split(old) and old.skips < ALWAYS:
                yield f"{old.title} was deleted"
        for old, new in self.pairs:
            if old.skips < ALWAYS and (problem := self._loss(old, new)):
                yield f"{new.title} {problem}"

    def _absorbing_test(self, old: Function, row: Counter[str]) -> Function | None:
        """Returns the new or grown test that took in this one, or one row of it."""
        wanted = old.literals + row
        grown = (new for before, new in self._changed if before is not old and not before.holds(wanted))
        for new in islice(chain(self._added, grown), _MOST_COMPARISONS // (len(self._missing) + 1)):
            alike = 2 * len(old.words & new.words) >= len(old.words) and bool(wanted or old.words <= new.words)
            if alike and new.holds(wanted) and (new.assertions or not old.assertions):
                return new
        return None

    def _was_split(self, old: Function) -> bool:
        return bool(old.assertions) and not old.rows and Counter(old.assertions) <= self._gained

    def _loss(self, old: Function, new: Function) -> str | None:
        if new.skips > old.skips:
            return "is newly skipped or expected to fail"
        if len(new.rows) < len(old.rows) and (new.rows or new.literals):
            dropped = [row for row in old.rows if not new.holds(row) and not self._absorbing_test(old, row)]
            if dropped:
                return f"lost {min(len(dropped), len(old.rows) - len(new.rows))} of its {len(old.rows)} cases"
        lost = Counter(old.assertions) - Counter(new.assertions)
        gained = Counter(new.assertions) - Counter(old.assertions)
        lost -= self._gained - gained
        shortfall = lost.total() - gained.total()
        if shortfall > 0 and not (gained and _checks_same_values(old, new)):
            return f"lost {counted(shortfall, 'assertion')}: removed, or unable to fail"
        if lost and _strict_count(gained) < min(_strict_count(lost), gained.total()):
            return "had an assertion loosened"
        return None


def _strict_count(assertions: Counter[Assertion]) -> int:
    return sum(number for assertion, number in assertions.items() if not assertion.loose)


def _checks_same_values(old: Function, new: Function) -> bool:
    """Returns whether fewer assertions cover all the same values, as a loop, a table or a joint comparison does."""
    return old.words <= new.words and set(old.literals) <= set(new.literals).union(*new.rows)


def _content(test: Function) -> Hashable:
    rows = tuple(frozenset(row.items()) for row in test.rows)
    return tuple(test.assertions), frozenset(test.words), frozenset(test.literals.items()), rows


def _shape(test: Function) -> Hashable:
    """Returns a key that survives renaming a test together with what it tests. One value is too little to go by."""
    if test.literals.total() < 2:
        return id(test)
    return len(test.assertions), len(test.words), len(test.rows), frozenset(test.literals.items())


def _likeness(old: Function, new: Function) -> float:
    before, after = (Counter(test.words) + sum(test.rows, test.literals) for test in (old, new))
    shared = (before & after).total() / max(1, (before | after).total())
    return shared + 0.5 * (old.name == new.name)
