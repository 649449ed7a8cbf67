"""Reads the output of Node's own runner, with the spec or the TAP reporter."""

import re
from collections import Counter
from collections.abc import Iterator

from leadline.bridges.test_output.summary import PrintedRun, Summary, names

_TOTALS = re.compile(r"(?:\n[ℹ#] (?:tests|suites|pass|fail|cancelled|skipped|todo) \d{1,9}(?=\n)){1,7}")
_COUNT = re.compile(r"([a-z]+) (\d+)")
_TAP_NAME = re.compile(r"\n *not ok \d+ - (.+)")
_SPEC_NAME = re.compile(r"\n *✖ (.+) \([\d.]{1,20}ms\)(?=\n)")


def read(text: str) -> Iterator[PrintedRun]:
    previous, red = 0, False
    for totals in _TOTALS.finditer(text):
        counts = Counter({word: int(number) for word, number in _COUNT.findall(totals[0])})
        is_tap = totals[0][1] == "#"
        # Other TAP producers print some of these lines, and passes mean nothing once `grep` has dropped the failures.
        if "fail" not in counts or (is_tap and "cancelled" not in counts):
            continue
        failures = (_TAP_NAME if is_tap else _SPEC_NAME).findall(text, previous, totals.start() + 1)
        summary = Summary(
            "node",
            passed=counts["pass"],
            failed=counts["fail"],
            errors=counts["cancelled"],
            skipped=counts["skipped"] + counts["todo"],
            failed_tests=names(failures) if counts["fail"] else (),
            exact="pass" in counts,
        )
        yield PrintedRun(_start(text, previous, totals.start()) if is_tap else totals.start(), totals.end(), summary)
        previous, red = totals.end(), summary.red
    if not red and (cut := text.find("\n✖ failing tests:", previous)) >= 0:
        listed = names(_SPEC_NAME.findall(text, cut))
        yield PrintedRun(cut, cut + 1, Summary("node", failed=len(listed) or 1, failed_tests=listed, exact=False))


def _start(text: str, previous: int, end: int) -> int:
    """Returns where this run's TAP begins, so that it is not counted a second time."""
    banner = text.rfind("\nTAP version ", previous, end)
    return banner if banner >= 0 else max(previous, text.rfind("\n1..", previous, end))
