"""Reads the Test Anything Protocol. Where tests nest, only the innermost count."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from leadline.bridges.test_output.summary import PrintedRun, Summary, names

_LINE = re.compile(
    r"\n(?:(?P<banner>TAP version \d+)|1\.\.(?P<plan>\d{1,9})(?: #.*)?|(?P<bail>Bail out!).*"
    r"|(?P<indent>(?:    ){0,20})(?P<result>ok|not ok)(?: (?P<number>\d{1,9}))?(?P<title> (?![ \t]).*)?)(?=\n)"
)
_DIRECTIVE = re.compile(r"(?<!\\)# ?(?:skip|todo)", re.IGNORECASE)


@dataclass
class _Stream:
    lines: list[re.Match[str]] = field(default_factory=list)
    plan: int | None = None
    top_level: int = 0


def read(text: str) -> Iterator[PrintedRun]:
    stream = _Stream()
    for line in _LINE.finditer(text):
        outermost = bool(line["result"]) and not line["indent"]
        if line["banner"] or (stream.plan is not None and (line["plan"] or _restarts(line, stream))):
            yield from _finish(stream)
            stream = _Stream()
        stream.lines.append(line)
        stream.top_level += outermost
        if line["plan"]:
            stream.plan = int(line["plan"])
    yield from _finish(stream)


def _restarts(line: re.Match[str], stream: _Stream) -> bool:
    return not line["indent"] and line["number"] == "1" and stream.top_level > 0


def _finish(stream: _Stream) -> Iterator[PrintedRun]:
    results = [line for line in stream.lines if line["result"]]
    depths = [-1, *(len(line["indent"]) for line in results), -1]
    counts: Counter[str] = Counter()
    failures, red = [], False
    for index, line in enumerate(results, 1):
        title = line["title"] or ""
        kind = "skipped" if _DIRECTIVE.search(title) else line["result"]
        red |= kind == "not ok" and (stream.plan is not None or line["number"] is not None)
        # A parent follows its children, or else opens a brace before them.
        braced = title.endswith("{")
        if not (braced or (depths[index - 1] > depths[index] and not _uses_braces(results))):
            counts[kind] += 1
            if kind == "not ok":
                failures.append(title.removeprefix(" - ").partition(" # ")[0])
    bailed = any(line["bail"] for line in stream.lines)
    whole = stream.plan == stream.top_level
    # With its banner and plan in sight, a stream that is short of tests ended early; without, it may have been cut.
    short = bool(stream.lines and stream.lines[0]["banner"]) and stream.plan is not None and not whole
    if whole or red or bailed or short:
        summary = Summary(
            "tap",
            passed=counts["ok"],
            failed=max(counts["not ok"], int(red)),
            errors=int(bailed or (short and not red)),
            skipped=counts["skipped"],
            failed_tests=names(failures),
            exact=whole,
        )
        yield PrintedRun(stream.lines[-1].start(), stream.lines[-1].end(), summary)


def _uses_braces(results: list[re.Match[str]]) -> bool:
    return not results[0]["indent"] and results[0][0].endswith("{")
