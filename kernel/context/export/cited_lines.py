"""Reads the file that a fact cites, for a page, and marks the cited lines."""

from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.secrets import mask
from leadline.bridges.source_code.languages import read_outline
from leadline.kernel.context.formats.sources import Source, lines_of
from leadline.kernel.context.freshness.confirmations import is_text_source
from leadline.kernel.context.tree import ContextTree, as_text

_MOST_LINES, _BEFORE, _WIDTH = 1500, 300, 1000


def cited_lines(tree: ContextTree, source: Source) -> tuple[list[tuple[int, str, bool]], int]:
    """Returns numbered lines around the cited ones, each with whether it is cited, and the file's length in lines."""
    if tree.is_folder(source.target):
        names = tree.names_in(source.target)
        return [(number, name, False) for number, name in enumerate(names[:_MOST_LINES], 1)], len(names)
    if (raw := tree.read_bytes(source.target)) is None:
        raise NotFoundError(f"{source.target} is no longer there.")
    if not is_text_source(raw):
        raise LeadlineError(f"{source.target} is too large to show, or is not text.")
    text = as_text(raw)
    spans = [span] if (span := lines_of(source.place)) else _spans_of(source, text) if source.place else []
    lines, masked = text.removesuffix("\n").split("\n"), mask(text).removesuffix("\n").split("\n")
    # A secret of several lines is masked as one word, and then the numbers would be wrong.
    spans = spans if len(masked) == len(lines) else []
    start = max(0, min(min(spans, default=(0, 0))[0] - _BEFORE, len(masked) - _MOST_LINES))
    shown = enumerate(masked[start : start + _MOST_LINES], start + 1)
    return [(n, line[:_WIDTH], any(first <= n <= last for first, last in spans)) for n, line in shown], len(masked)


def _spans_of(source: Source, text: str) -> list[tuple[int, int]]:
    return [(part.first, part.last) for part in read_outline(source.target, text).named(source.place)]
