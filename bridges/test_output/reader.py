"""Finds every test run in a command's output."""

import re

from leadline.bridges.base.text import plain
from leadline.bridges.test_output.registry import RUNNERS
from leadline.bridges.test_output.summary import PrintedRun, Summary, total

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
