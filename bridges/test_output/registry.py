"""Finds every test run in a command's output. A new runner is one module and one row.

A reader gets plain text that starts and ends with a line break. Its patterns start with one too, which is much
faster to search for than `^`, and keeps a failed attempt within one line.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from leadline.bridges.base.text import plain
from leadline.bridges.test_output import (
    cargo,
    dotnet,
    go,
    jest,
    junit,
    maven,
    mocha,
    node,
    pytest,
    rspec,
    sympy,
    tap,
    unittest,
    vitest,
)
from leadline.bridges.test_output.summary import PrintedRun, Summary, total


class OutputFormat(NamedTuple):
    """A runner's reader, which is called only on output that holds one of the runner's marks."""

    read: Callable[[str], Iterable[PrintedRun]]
    openings: tuple[str, ...]
    """How a line begins, after any spaces, digits and `=`. All of these are found in one pass."""
    anywhere: tuple[str, ...] = ()


RUNNERS = (
    OutputFormat(pytest.read, pytest.OPENINGS, ("%]", "::")),
    OutputFormat(unittest.read, ("Ran ", "FAIL", "ERROR")),
    OutputFormat(sympy.read, ("tests finished: ", "DO *NOT*")),
    OutputFormat(jest.read, ("Tests: ", "Test Suites: ", "No tests found")),
    OutputFormat(vitest.read, ("Tests  ", "Test Files  ", "No test files found")),
    OutputFormat(mocha.read, ("passing (", "failing", "Exception during run: ", "Error: No test files")),
    OutputFormat(node.read, ("ℹ fail ", "# cancelled ", "✖ failing tests:")),
    OutputFormat(go.read, ("ok", "FAIL", "--- FAIL: ", "?", '{"Time"', '{"Action"')),
    OutputFormat(cargo.read, ("test ", "error")),
    OutputFormat(tap.read, ("..", "not ok", "Bail out!")),
    OutputFormat(junit.read, (), ("<testsuite",)),
    OutputFormat(rspec.read, ("example",)),
    OutputFormat(maven.read, ("Tests run: ", "[INFO] Tests", "[WARNING] Tests", "[ERROR] ")),
    OutputFormat(
        dotnet.read, ("Passed! ", "Failed! ", "Skipped! ", "Test summary: ", "Test Run ", "Test run summary: ")
    ),
)
_OPENINGS = sorted({opening for runner in RUNNERS for opening in runner.openings})
_OPENING = re.compile(rf"\n[ =0-9]*+({'|'.join(map(re.escape, _OPENINGS))})")


def read_summaries(output: str) -> list[Summary]:
    """Returns one summary for each run, in order. A run that another run merely printed is left out."""
    if "\x1b" in output or "\r" in output:
        output = plain(output)
    text = "\n" + output.removeprefix("\ufeff") + "\n"
    runs: list[PrintedRun] = []
    seen = set(_OPENING.findall(text))
    for read, openings, anywhere in RUNNERS:
        if not seen.isdisjoint(openings) or any(map(text.__contains__, anywhere)):
            runs += read(text)
    summaries, reached = [], 0
    for run in sorted(runs, key=lambda run: (run.start, -run.end)):
        if run.end > reached:
            summaries.append(run.summary)
            reached = run.end
    return summaries


def read_summary(output: str) -> Summary | None:
    """Adds all runs up, so that a failure in any counts. Returns None if the output shows no test run."""
    summaries = read_summaries(output)
    return total(summaries) if len(summaries) > 1 else next(iter(summaries), None)
