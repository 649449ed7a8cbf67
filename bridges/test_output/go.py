"""Reads `go test`, which has one summary for each package. Only `-v` and `-json` show the tests that passed."""

import re
from collections import Counter
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, not_loaded

_LINE = re.compile(
    r"\n(?:--- (?P<result>PASS|FAIL|SKIP): (?P<test>\S+) \([\d.]{1,12}s\)|=== RUN   \S+"
    r"|(?P<verdict>ok|FAIL|\?)(?: {0,3}\t| {2,8})(?P<package>\S+)[ \t]{1,8}"
    r"(?P<note>(?:[\d.]{1,12}s|\(cached\)|\[(?:build failed|setup failed|no test files)\])(?:[ \t].*)?))(?=\n)"
)
_EVENT = re.compile(
    r'\n\{(?:"Time":"[^"\n]*",)?"Action":"(pass|fail|skip)","Package":"([^"\n]*)"(?:,"Test":"([^"\n]*)")?'
)


def read(text: str) -> Iterator[PrintedRun]:
    yield from _read_events(text)
    start: int | None = None
    results: list[tuple[str, str]] = []
    for line in _LINE.finditer(text):
        start = line.start() if start is None else start
        if line["result"]:
            results.append((line["result"], line["test"]))
        elif line["verdict"]:
            yield PrintedRun(start, line.end(), _package(line["verdict"], line["package"], line["note"], results))
            start, results = None, []
    if failures := names(test for result, test in results if result == "FAIL"):
        cut = Summary("go", failed=len(failures), failed_tests=failures, exact=False)
        yield PrintedRun(len(text) - 1, len(text), cut)


def _package(verdict: str, package: str, note: str, results: list[tuple[str, str]]) -> Summary:
    if "failed]" in note:
        return not_loaded("go", package)
    counts = Counter(result for result, _ in results)
    empty = verdict == "?" or "[no tests to run]" in note
    verbose = counts["PASS"] + counts["SKIP"] > 0
    return Summary(
        "go",
        passed=counts["PASS"] if verbose or empty else int(verdict == "ok"),
        failed=counts["FAIL"] or int(verdict == "FAIL"),
        skipped=counts["SKIP"],
        failed_tests=names(test for result, test in results if result == "FAIL"),
        exact=verbose or empty,
    )


def _read_events(text: str) -> Iterator[PrintedRun]:
    """Reads `-json` events, which are interleaved because packages run side by side."""
    packages: dict[str, list[tuple[str, str]]] = {}
    for event in _EVENT.finditer(text):
        action, package, test = event.groups()
        if test is None:
            results = packages.pop(package, [])
            verdict = "FAIL" if action == "fail" else "ok" if results else "?"
            yield PrintedRun(*event.span(), _package(verdict, package, "", results))
        elif "/" not in test:
            packages.setdefault(package, []).append((action.upper(), test))
