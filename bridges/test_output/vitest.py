"""Reads Vitest's output. A file that fails to load, or an unhandled error, shows only outside the count of tests."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, tally

_COUNTS = r"(?:no tests|\d{1,9} [a-z ]{1,16}(?:\| \d{1,9} [a-z ]{1,16}){0,5}\(\d{1,9}\))"
_END = re.compile(
    rf"\n(?: ?Test Files  (?P<files>{_COUNTS})(?:\n {{0,6}}Tests  (?P<tests>{_COUNTS}))?"
    rf"| {{0,6}}Tests  (?P<alone>{_COUNTS})|No test files found, exiting with code \d)"
    r"(?:\nType Errors .*)?(?:\n {0,5}Errors  (?P<errors>\d{1,9}) errors?)?(?=\n)"
)
_NAME = re.compile(r"\n FAIL  (.+)")


def read(text: str) -> Iterator[PrintedRun]:
    previous = 0
    for end in _END.finditer(text):
        tests, files = tally(end["tests"] or end["alone"] or ""), tally(end["files"] or "")
        unloaded = (0 if tests["failed"] else files["failed"]) + int(end["errors"] or 0)
        only_files = bool(end["files"] and not end["tests"])
        summary = Summary(
            "vitest",
            passed=files["passed"] if only_files else tests["passed"],
            failed=tests["failed"],
            errors=unloaded,
            skipped=tests["skipped"] + tests["todo"] + tests["expected fail"],
            unloaded=unloaded,
            failed_tests=names(_NAME.findall(text, previous, end.start())),
            exact=not only_files,
        )
        banner = text.rfind("\n RUN  v", previous, end.start())
        yield PrintedRun(end.start() if banner < 0 else banner, end.end(), summary)
        previous = end.end()
