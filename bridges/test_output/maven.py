"""Reads Maven's Surefire. Its lines for single classes end in a time, and are left out since the totals repeat them."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, not_loaded

_END = re.compile(
    r"\n(?:(?:\[[A-Z]{4,7}\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})"
    r"(?:, Flakes: (\d{1,9}))?|\[ERROR\] COMPILATION ERROR : ?)(?=\n)"
)


def read(text: str) -> Iterator[PrintedRun]:
    for end in _END.finditer(text):
        tests, failed, errors, skipped, flakes = map(int, end.groups("0"))
        summary = Summary("maven", max(0, tests - failed - errors - skipped), failed, errors, skipped, reruns=flakes)
        yield PrintedRun(*end.span(), summary if end[1] else not_loaded("maven"))
