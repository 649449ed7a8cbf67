"""The result of a test run, in the same words for every runner."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from leadline.bridges.base.text import counted

MAX_NAMES = 200
_COUNT = re.compile(r"(\d{1,9}) ([a-z]+(?: [a-z]+){0,2})")


@dataclass(frozen=True)
class Summary:
    runner: str
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    """Includes tests that are expected to fail, pending or to do."""
    deselected: int = 0
    unloaded: int = 0
    """How many of `errors` are files or packages that did not compile or collect."""
    reruns: int = 0
    """Failures that the runner itself retried."""
    failed_tests: tuple[str, ...] = ()
    exact: bool = True
    """False when the counts are lower bounds: the output was cut, or `go test` ran without `-v`."""

    @property
    def red(self) -> bool:
        return self.failed + self.errors > 0

    @property
    def ran(self) -> int:
        return self.passed + self.failed + self.errors - self.unloaded

    def describe(self) -> str:
        counts = {"passed": self.passed, "failed": self.failed}
        parts = [f"{number} {word}" for word, number in counts.items() if number]
        if self.errors:
            parts.append(counted(self.errors, "error"))
        lead = "" if self.exact or not parts else "at least "
        parts = parts or ["no tests ran"]
        left_out = {"skipped": self.skipped, "deselected": self.deselected}
        return lead + ", ".join(parts + [f"{number} {word}" for word, number in left_out.items() if number])


class PrintedRun(NamedTuple):
    """A summary and the stretch of output that belongs to it. Another run inside that stretch is only quoted."""

    start: int
    end: int
    summary: Summary


def total(summaries: Sequence[Summary]) -> Summary:
    fields = ("passed", "failed", "errors", "skipped", "deselected", "unloaded", "reruns")
    return Summary(
        runner="+".join(dict.fromkeys(summary.runner for summary in summaries)),
        failed_tests=names(chain.from_iterable(summary.failed_tests for summary in summaries)),
        exact=all(summary.exact for summary in summaries),
        **{field: sum(getattr(summary, field) for summary in summaries) for field in fields},
    )


def not_loaded(runner: str, *files: str) -> Summary:
    return Summary(runner, errors=1, unloaded=1, failed_tests=files)


def tally(text: str) -> Counter[str]:
    """Returns the counts in a phrase such as "2 failed, 41 passed"."""
    return Counter({word: int(number) for number, word in _COUNT.findall(text)})


def names(found: Iterable[str]) -> tuple[str, ...]:
    return tuple(islice(dict.fromkeys(name.strip() for name in found), MAX_NAMES))
