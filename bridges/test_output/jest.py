"""Reads Jest's output. A file that fails to load shows only in the count of suites."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, tally

_COUNTS = r"(?:\d{1,9} [a-z]{1,9}, ){0,5}(?:\d{1,9} of )?\d{1,9} total"
_END = re.compile(
    rf"\n(?:Test Suites: +(?P<suites>{_COUNTS})(?:\nTests: +(?P<tests>{_COUNTS}))?|Tests: +(?P<alone>{_COUNTS})"
    r"|No tests found, exiting with code \d)(?=\n)"
)
_NAME = re.compile(r"\n  ● (?!Console\n|Test suite failed to run)(.+)")


def read(text: str) -> Iterator[PrintedRun]:
    previous = 0
    for end in _END.finditer(text):
        tests, suites = tally(end["tests"] or end["alone"] or ""), tally(end["suites"] or "")
        unloaded = 0 if tests["failed"] else suites["failed"]
        only_suites = bool(end["suites"] and not end["tests"])
        summary = Summary(
            "jest",
            passed=suites["passed"] if only_suites else tests["passed"],
            failed=tests["failed"],
            errors=unloaded,
            skipped=tests["skipped"] + tests["todo"],
            unloaded=unloaded,
            failed_tests=names(_NAME.findall(text, previous, end.start())) if tests["failed"] else (),
            exact=not only_suites,
        )
        yield PrintedRun(*end.span(), summary)
        previous = end.end()
