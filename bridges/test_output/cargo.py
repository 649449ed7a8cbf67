"""Reads the output of `cargo test`, which has one summary for each test binary."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, not_loaded, tally

_LINE = re.compile(
    r"\n(?:running (?P<planned>\d{1,9}) tests?|test (?P<name>.+) \.\.\. FAILED"
    r"|test result: (?P<verdict>ok|FAILED)\. (?P<counts>\d{1,9} passed; \d{1,9} failed; .{0,200})"
    r"|error: could not compile `(?P<crate>[^`\n]+)`.*|error: test failed, to rerun .*)(?=\n)"
)


def read(text: str) -> Iterator[PrintedRun]:
    begun: re.Match[str] | None = None
    failures: list[str] = []
    uncompiled: set[str] = set()
    red = False
    lines = list(_LINE.finditer(text))
    for index, line in enumerate(lines):
        if line["planned"]:
            begun = line
        elif line["name"]:
            failures.append(line["name"])
        elif line["counts"]:
            summary = _summary(line, failures)
            followed = index + 1 < len(lines) and lines[index + 1]["counts"]
            # A result that does not fit the plan, with another below it, was printed by a test.
            if begun and followed and summary.ran + summary.skipped != int(begun["planned"]):
                continue
            yield PrintedRun((begun or line).start(), line.end(), summary)
            begun, failures, red = None, [], summary.red
        elif crate := line["crate"]:
            if crate not in uncompiled:
                yield PrintedRun(*line.span(), not_loaded("cargo", crate))
            uncompiled.add(crate)
        elif not red and not failures:
            yield PrintedRun(*line.span(), Summary("cargo", failed=1, exact=False))
    if failures:
        cut = Summary("cargo", failed=len(failures), failed_tests=names(failures), exact=False)
        yield PrintedRun(len(text) - 1, len(text), cut)


def _summary(line: re.Match[str], failures: list[str]) -> Summary:
    counts = tally(line["counts"])
    return Summary(
        "cargo",
        passed=counts["passed"],
        failed=counts["failed"] or int(line["verdict"] == "FAILED"),
        skipped=counts["ignored"],
        deselected=counts["filtered out"],
        failed_tests=names(failures),
    )
