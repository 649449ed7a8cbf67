"""Finds every test run in a command's output."""

from leadline.auditor.runners.registry import RUNNERS
from leadline.auditor.runners.summary import Run, Summary, total
from leadline.bridges.text import plain


def read_summaries(output: str) -> list[Summary]:
    """One summary per run, in order. A run that another run merely printed is left out."""
    if "\x1b" in output or "\r" in output:
        output = plain(output)
    text = "\n" + output.removeprefix("\ufeff") + "\n"
    runs: list[Run] = []
    for read, marks in RUNNERS:
        for mark in marks:
            if mark in text:
                runs += read(text)
                break
    summaries, reached = [], 0
    for run in sorted(runs, key=lambda run: (run.start, -run.end)):
        if run.end > reached:
            summaries.append(run.summary)
            reached = run.end
    return summaries


def read_summary(output: str) -> Summary | None:
    """All runs added up, so red anywhere is red. None if the output shows no test run."""
    summaries = read_summaries(output)
    return total(summaries) if len(summaries) > 1 else next(iter(summaries), None)
