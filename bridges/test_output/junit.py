"""Reads JUnit XML that is printed whole. Cases are counted, since the totals in attributes are optional."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from leadline.bridges.test_output.summary import PrintedRun, Summary, names

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_ROOT = re.compile(r"<(testsuites?)(?:\s[^<>]{0,2000})?>")
_RETRIES = ("flakyFailure", "flakyError")


def read(text: str) -> Iterator[PrintedRun]:
    from defusedxml.ElementTree import ParseError, fromstring

    position = 0
    while opening := _ROOT.search(text, position):
        closing = "" if opening[0].endswith("/>") else f"</{opening[1]}>"
        if (end := text.find(closing, opening.end())) < 0:
            return
        position = end + len(closing)
        try:
            root = fromstring(text[opening.start() : position])
        except (ParseError, ValueError):
            continue
        yield PrintedRun(opening.start(), position, _summary(root))


def _summary(root: "Element") -> Summary:
    counts: Counter[str] = Counter()
    failures = []
    for case in root.iter("testcase"):
        tags = {child.tag for child in case}
        kind = next((tag for tag in ("failure", "error", "skipped") if tag in tags), "passed")
        if kind == "passed" and case.get("status") in ("notrun", "disabled", "skipped"):
            kind = "skipped"
        counts[kind] += 1
        counts["reruns"] += not tags.isdisjoint(_RETRIES)
        if kind in ("failure", "error"):
            failures.append(".".join(filter(None, (case.get("classname"), case.get("name")))))
    # A suite that crashed may say so only in its attributes.
    suites = (root, *root.iter("testsuite"))
    crashed = not failures and any(suite.get(key, "").strip("0") for suite in suites for key in ("failures", "errors"))
    return Summary(
        "junit",
        passed=counts["passed"],
        failed=counts["failure"],
        errors=counts["error"] + crashed,
        skipped=counts["skipped"],
        unloaded=int(crashed),
        reruns=counts["reruns"],
        failed_tests=names(failures),
    )
