"""Reads the output of unittest, and of Django's runner, which is built on it."""

import re
from collections import Counter
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names

_LINE = re.compile(
    r"\n(?:Ran (?P<ran>\d{1,9}) tests? in [\d.]{1,12}s"
    r"|(?P<verdict>OK|FAILED|NO TESTS RAN)(?: \((?P<counts>(?:[a-z ]{1,24}=\d{1,9},?){1,8})\))?"
    r"|(?:FAIL|ERROR): (?P<name>[\w.]+ \([\w.]+\)).*"
    r") *(?=\n)"
)
_COUNT = re.compile(r"([a-z][a-z ]*)=(\d+)")


def read(text: str) -> Iterator[PrintedRun]:
    ran: int | None = None
    failures: list[str] = []
    for line in _LINE.finditer(text):
        if line["name"]:
            failures.append(line["name"])
        elif line["ran"]:
            ran = int(line["ran"])
        elif ran is not None or (line["verdict"] == "FAILED" and line["counts"]):
            yield PrintedRun(*line.span(), _summary(line, ran, failures))
            ran, failures = None, []
    if failures:
        cut = Summary("unittest", failed=len(set(failures)), failed_tests=names(failures), exact=False)
        yield PrintedRun(len(text) - 1, len(text), cut)


def _summary(line: re.Match[str], ran: int | None, failures: list[str]) -> Summary:
    counts = Counter({word: int(number) for word, number in _COUNT.findall(line["counts"] or "")})
    errors, skipped = counts["errors"], counts["skipped"] + counts["expected failures"]
    red = line["verdict"] == "FAILED"
    failed = max(counts["failures"] + counts["unexpected successes"], int(not errors)) if red else 0
    return Summary(
        "unittest",
        # Each failed subtest is counted as a failure, but not as a test.
        passed=max(0, (ran or 0) - failed - errors - skipped),
        failed=failed,
        errors=errors,
        skipped=skipped,
        unloaded=min(errors, sum("_FailedTest" in name for name in failures)),
        failed_tests=names(failures) if red else (),
        exact=ran is not None,
    )
