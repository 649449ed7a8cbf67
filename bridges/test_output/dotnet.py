"""Reads `dotnet test`: VSTest's line or block for each project, or the one summary of the newer test platform."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary

_END = re.compile(
    r"\n(?:(?:Passed|Failed|Skipped)! +- Failed:[^\n]{0,200}|Test summary: total:[^\n]{0,200}"
    r"|(?:Test Run (?:Successful|Failed)\.|Test run summary: [^\n]{0,300})(?:\n *[A-Za-z ]{5,11}: +\d{1,9}(?=\n)){1,5})"
)
_COUNT = re.compile(r"(?i)\b(passed|succeeded|failed|skipped): +(\d{1,9})")


def read(text: str) -> Iterator[PrintedRun]:
    for end in _END.finditer(text):
        counts = {word.lower(): int(number) for word, number in _COUNT.findall(end[0])}
        passed = counts.get("passed", 0) + counts.get("succeeded", 0)
        summary = Summary("dotnet", passed, counts.get("failed", 0), skipped=counts.get("skipped", 0))
        yield PrintedRun(*end.span(), summary)
