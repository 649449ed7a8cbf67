"""Reads pytest's reports, which may quote whole runs in a test's captured output."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, not_loaded, tally

_COUNTED = ("passed", "failed", "error", "skipped", "deselected", "xfailed", "xpassed", "warning", "subtest")
OPENINGS = (*_COUNTED, "no tests ran", "FAIL", "ERROR", "ImportError while", "!")
_WORDS = r"(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun|subtests? [a-z]{1,9})"
_LINE = re.compile(
    r"\n(?:"
    rf"(?:=+ )?(?P<counts>no tests ran|\d{{1,9}} {_WORDS}(?:, \d{{1,9}} [a-z -]{{1,30}}){{0,12}})"
    r" in \d[\d.]{0,12}(?:s| seconds)(?: \([\w:, ]{1,24}\))?(?: =+)? *"
    r"|=+ (?P<heading>test session starts|FAILURES|ERRORS|PASSES|short test summary info) =+"
    r"|-+ (?P<captured>Captured) \w+ \w+ -+"
    r"|(?:FAILED|ERROR) (?P<name>[^\s:]+\.py(?:::[^\s\[]+(?:\[[^\n\]]*\])?)?)(?: - .*)?"
    r"|(?P<verbose>[^\s:]+\.py::\S+) (?:FAILED|ERROR)(?: +\[[ \d]{3}%\])?"
    r"|(?P<dots>[.sxXFER]+) +\[(?P<percent>[ \d]{3})%\]"
    r"|!+ Interrupted: (?P<uncollected>\d{1,9}) errors? during collection !+"
    r"|(?:=+ )?(?P<listed>[\d/]{1,19}|no) tests? collected.*"
    r"|ImportError while loading (?P<conftest>conftest) '.*"
    r")(?=\n)"
)


@dataclass
class _Report:
    """What has been seen of a run whose last line is still to come."""

    start: int | None = None
    section: str = ""
    captured: bool = False
    nested: int = 0
    red: bool = False
    known_green: bool = False
    """The run was seen from its start to its list of passes, which comes after any failures."""
    uncollected: int = 0
    failures: list[str] = field(default_factory=list)
    dots: Counter[str] = field(default_factory=Counter)
    complete: bool = False

    def note(self, line: re.Match[str]) -> None:
        if heading := line["heading"]:
            self.section, self.captured = heading, False
            self.red |= heading in ("FAILURES", "ERRORS")
            self.known_green |= heading == "PASSES" and not self.red and (self.start is not None or self.complete)
        elif (name := line["name"] or line["verbose"]) and not self.captured:
            self.failures.append(name)
        elif line["dots"] and not self.captured:
            self.dots.update(line["dots"])
            self.complete = line["percent"] == "100"
        elif line["uncollected"]:
            self.uncollected = int(line["uncollected"])
        if self.start is None and (line["captured"] or heading == "test session starts"):
            self.start = line.start()
        self.captured |= bool(line["captured"])


def read(text: str) -> Iterator[PrintedRun]:
    report = _Report()
    lines = list(_LINE.finditer(text))
    for index, line in enumerate(lines):
        following = lines[index + 1] if index + 1 < len(lines) else None
        starts = line["heading"] == "test session starts"
        if report.nested or (starts and report.captured):
            report.nested += starts - bool(line["counts"] or line["listed"])
        elif line["counts"]:
            summary = _summary(line["counts"], report)
            if not _is_quoted(summary, report, following):
                yield PrintedRun(line.start() if report.start is None else report.start, line.end(), summary)
                report = _Report()
            elif report.known_green:
                report = _Report(report.start, "PASSES", captured=True, known_green=True)
        elif line["conftest"] and report.start is None:
            yield PrintedRun(*line.span(), not_loaded("pytest"))
        else:
            if starts or (line["dots"] and report.complete and not report.captured):
                yield from _without_last_line(report, line.start())
                report = _Report()
            report.note(line)
    yield from _without_last_line(report, len(text))


def _summary(phrase: str, report: _Report) -> Summary:
    counts = tally(phrase)
    errors = counts["error"] + counts["errors"]
    unloaded = report.uncollected or sum("::" not in name for name in report.failures)
    failed = counts["failed"] + counts["subtests failed"]
    # Failures above a green last line belong to an earlier run whose own last line was cut off.
    cut = not failed + errors and bool(report.red or report.failures) and not counts["rerun"]
    return Summary(
        "pytest",
        passed=counts["passed"] + counts["xpassed"],
        failed=failed + cut,
        errors=errors,
        skipped=counts["skipped"] + counts["xfailed"],
        deselected=counts["deselected"],
        unloaded=min(errors, unloaded),
        reruns=counts["rerun"],
        failed_tests=names(report.failures),
        exact=not cut,
    )


def _is_quoted(summary: Summary, report: _Report, following: re.Match[str] | None) -> bool:
    """Returns whether a last line stands in captured output, and the same report goes on below it."""
    if report.known_green and summary.red and following:
        return True
    if not report.captured or following is None:
        return False
    if following["dots"] or following["heading"] == "test session starts":
        return False
    return not summary.red or report.red or report.section == "PASSES"


def _without_last_line(report: _Report, end: int) -> Iterator[PrintedRun]:
    """Reads a run under `-qq`, or cut by `head` or `grep`. Failures always count; passes only if it reached 100%."""
    dots = report.dots
    failed = max(len(set(report.failures)), dots["F"] + dots["E"], report.red) if not report.uncollected else 0
    if failed or report.uncollected or report.complete:
        summary = Summary(
            "pytest",
            passed=dots["."] + dots["X"],
            failed=failed,
            errors=report.uncollected,
            skipped=dots["s"] + dots["x"],
            unloaded=report.uncollected,
            reruns=dots["R"],
            failed_tests=names(report.failures),
            exact=False,
        )
        yield PrintedRun(end - 1, end, summary)
