"""Reads SymPy's `bin/test`, which wraps its last line at the terminal's width."""

import re
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names, tally

_END = re.compile(
    r"\n(?:=* ?tests finished: (?P<counts>\d{1,9} passed[\w\s,=]{0,200}?)in\s+[\d.]{1,12}\s+seconds"
    r"| *DO \*NOT\* COMMIT!)"
)
_NAME = re.compile(r"\n_* (\S+\.py:\w+) _*(?=\n)")


def read(text: str) -> Iterator[PrintedRun]:
    previous, red = 0, False
    for end in _END.finditer(text):
        if end["counts"]:
            counts = tally(" ".join(end["counts"].split()))
            summary = Summary(
                "sympy",
                passed=counts["passed"],
                failed=counts["failed"],
                errors=counts["exceptions"],
                skipped=counts["skipped"] + counts["expected to fail"],
                failed_tests=names(_NAME.findall(text, previous, end.start() + 1)),
            )
            red = summary.red
            yield PrintedRun(*end.span(), summary)
        elif not red:
            yield PrintedRun(*end.span(), Summary("sympy", failed=1, exact=False))
        previous = end.end()
