"""Reads Mocha's output, which lists failures below the counts."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, not_loaded

_END = re.compile(
    r"\n(?: {0,2}(?P<passed>\d{1,9}) passing \(\d{1,9}(?:ms|s|m|h)\)"
    r"(?:\n  (?P<pending>\d{1,9}) pending)?(?:\n  (?P<failed>\d{1,9}) failing)?"
    r"|  (?P<cut>\d{1,9}) failing| ?(?P<broken>Exception during run): .*|Error: No test files found.*)(?=\n)"
)
_NAME = re.compile(r"\n  \d{1,9}\) ((?:.+\n {5}){0,8}?.+):(?=\n)")


def read(text: str) -> Iterator[PrintedRun]:
    ends = list(_END.finditer(text))
    for end, limit in zip(ends, [*(later.start() for later in ends[1:]), len(text)], strict=False):
        failed = int(end["failed"] or end["cut"] or 0)
        titles = _NAME.findall(text, end.end(), limit) if failed else []
        summary = Summary(
            "mocha",
            passed=int(end["passed"] or 0),
            failed=failed,
            skipped=int(end["pending"] or 0),
            failed_tests=names(" ".join(title.split()) for title in titles),
            exact=not end["cut"],
        )
        yield PrintedRun(*end.span(), not_loaded("mocha") if end["broken"] else summary)
