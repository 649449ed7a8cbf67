"""Seals facts, and checks a seal against a file without knowing what the file held before."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product

from leadline.bridges.source_code.code_quotes import quotable_of
from leadline.bridges.source_code.languages import read_outline
from leadline.bridges.source_code.outline import Outline, Part
from leadline.bridges.source_code.quotes import loosely
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.sources import Source, lines_of, lines_place
from leadline.kernel.context.freshness.changes import digest
from leadline.kernel.context.freshness.confirmations import is_text_source
from leadline.kernel.context.freshness.git_history import GitHistory
from leadline.kernel.context.freshness.seals import FileSeal, content_id
from leadline.kernel.context.freshness.watch import watch_of
from leadline.kernel.context.tree import FEATURES, ContextTree, as_text

_MOST_TRIES = 20
_Span = tuple[int, int]


def sealed(tree: ContextTree, facts: Sequence[Fact]) -> list[Fact]:
    """Returns the facts with `watched` written for their files as they are now."""
    paths = {path for fact in facts for path in fact.paths if not path.startswith(f"{FEATURES}/")}
    contents = {path: content for path in paths if (content := content_id(tree, path))}
    # A hash of a private file, such as `.env`, would let anyone test guesses at what it holds.
    private = GitHistory(tree, 120).ignored(contents)

    @cache
    def outline_of(path: str) -> Outline | None:
        raw = tree.read_bytes(path) or b""
        return read_outline(path, as_text(raw)) if is_text_source(raw) else None

    def seal(fact: Fact, path: str) -> FileSeal:
        if not (outline := outline_of(path)):
            return FileSeal(contents[path])
        anchors = tuple(_anchor(outline, span) for span in _cited_lines(fact, path).values())
        return FileSeal(contents[path], digest(watch_of(fact, path, outline), outline), anchors)

    result = []
    for fact in facts:
        watched = {path: str(seal(fact, path)) for path in fact.paths if path in contents and path not in private}
        row = {key: value for key, value in fact.row.items() if key != "watched"}
        result.append(replace(fact, row=row | ({"watched": watched} if watched else {})))
    return result


def holds(seal: FileSeal, fact: Fact, path: str, now: Outline) -> bool:
    places = places_now(seal, fact, path, now)
    for chosen in islice(product(*places.values()), _MOST_TRIES):
        moved = dict(zip(places, chosen, strict=True))
        sources = tuple(each._replace(place=moved.get(each, each.place)) for each in fact.sources)
        if digest(watch_of(replace(fact, sources=sources), path, now), now) == seal.digest:
            return True
    return False


def places_now(seal: FileSeal, fact: Fact, path: str, now: Outline) -> dict[Source, list[str]]:
    """Maps each source that cites lines to the places that now say the same, nearest first."""
    found = {}
    for (source, span), anchor in zip(_cited_lines(fact, path).items(), seal.anchors, strict=False):
        spans = list(_anchored(now, anchor))
        if not spans and _is_of_words(anchor):
            spans = [each for quote in fact.quotes_in(path) for each in quotable_of(now).find(quote)]
        found[source] = [lines_place(*each) for _, each in sorted((abs(each[0] - span[0]), each) for each in spans)]
    return found


def _cited_lines(fact: Fact, path: str) -> dict[Source, _Span]:
    return {source: span for source in fact.sources if source.path == path and (span := lines_of(source.place))}


def _anchor(outline: Outline, span: _Span) -> str:
    """Returns `size.closed.hash`: how many parts are cited, one more than the blocks cited to their end, and a hash.

    For a comment, the size is in words and `closed` is 0.
    """
    if not (cited := outline.on_lines(*span)):
        words = loosely("\n".join(outline.lines[span[0] - 1 : span[1]])).split()
        return f"{len(words)}.0.{_hash(words)}"
    closed = [part for part in (cited[-1], *cited[-1].ancestors()) if part in cited and part.last <= span[1]]
    start, end = outline.parts.index(cited[0]), outline.parts.index(cited[-1]) + 1
    return f"{end - start}.{len(closed) + 1}.{_hash_parts(outline.parts[start:end])}"


def _is_of_words(anchor: str) -> bool:
    return anchor.split(".")[1] == "0"


def _anchored(now: Outline, anchor: str) -> Iterator[_Span]:
    size, closed, wanted = int(anchor.split(".")[0]), int(anchor.split(".")[1]) - 1, anchor.split(".")[2]
    if _is_of_words(anchor):
        words = [(word, number) for number, line in enumerate(now.lines, 1) for word in loosely(line).split()]
        for at in range(len(words) - size + 1) if size else ():
            is_first = not at or words[at - 1][1] != words[at][1]
            if is_first and _hash([word for word, _ in words[at : at + size]]) == wanted:
                yield words[at][1], words[at + size - 1][1]
        return
    for at in range(len(now.parts) - size + 1) if size else ():
        if _hash_parts(run := now.parts[at : at + size]) == wanted:
            blocks = [run[-1], *run[-1].ancestors()][:closed]
            yield run[0].first, max([run[-1].head_last, *(part.last for part in blocks)])


def _hash_parts(run: list[Part]) -> str:
    """Only the ends are hashed, which is enough to find the run. The digest covers what lies between."""
    return _hash([run[0].symbol, run[0].code, run[-1].code])


def _hash(words: list[str]) -> str:
    return hashlib.sha256(ascii(words).encode()).hexdigest()[:6]
