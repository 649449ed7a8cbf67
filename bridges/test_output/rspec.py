"""Reads RSpec's output."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary

_END = re.compile(
    r"\n(\d{1,9}) examples?, (\d{1,9}) failures?(?:, (\d{1,9}) pending)?"
    r"(?:, (\d{1,9}) errors? occurred outside of examples)?(?=\n)"
)


def read(text: str) -> Iterator[PrintedRun]:
    for end in _END.finditer(text):
        examples, failed, pending, errors = map(int, end.groups("0"))
        passed = max(0, examples - failed - pending)
        yield PrintedRun(*end.span(), Summary("rspec", passed, failed, errors, pending, unloaded=errors))
