"""Compares what a fact watches in two versions of a file, and writes the difference as a short diff."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, plain, truncate
from leadline.bridges.source_code.code_quotes import quotable_of
from leadline.bridges.source_code.influences import bypasses, exits_before, later_spreads, reassignments
from leadline.bridges.source_code.outline import Outline, Part
from leadline.bridges.source_code.quotes import loosely
from leadline.kernel.context.freshness.watch import Watch

_Pair = tuple[list[Part], list[Part]]
_MOST_LINES = 12
_WIDTH = 160
_MOST_ALIGNED = 2000
"""Above this many parts, common ones are not used to align two versions, which would take quadratic time."""


def changes(watch: Watch, then: Outline, now: Outline) -> list[str]:
    """Returns the lines of a diff, or none if what is watched still means the same."""
    pairs = [(then.parts, now.parts)] if watch.whole else _pairs(watch, then, now)
    hunks = list(dict.fromkeys(hunk for old, new in pairs for hunk in _hunks(then, old, now, new)))
    if watch.quotes and not hunks:
        gone = [quote for quote in watch.quotes if quote.strip() and not quotable_of(now).find(quote)]
        hunks = [("@@ no longer in the file", *(f"-{line}" for line in mask(quote).split("\n"))) for quote in gone]
    lines = [truncate(plain(line), _WIDTH) for hunk in hunks for line in hunk]
    more = [f"@@ and {counted(len(lines) - _MOST_LINES, 'more line')}"] if len(lines) > _MOST_LINES else []
    return lines[:_MOST_LINES] + more


def digest(watch: Watch, outline: Outline) -> str:
    """Returns a hash of what is watched, which stays the same when it only moves or is reformatted."""
    groups = [outline.parts] if watch.whole else [old for old, _ in _pairs(watch, outline, outline, with_types=False)]
    watched = sorted({tuple(_shapes(group)) for group in groups if group}), sorted(map(loosely, watch.quotes))
    return hashlib.sha256(ascii(watched).encode()).hexdigest()[:16]


def followed(span: tuple[int, int], then: Outline, now: Outline) -> tuple[int, int] | None:
    """Returns where the lines are now, or None if nothing has taken their place."""
    if old := then.on_lines(*span):
        new = _counterparts(old, then, now)
        return (min(part.first for part in new), max(part.head_last for part in new)) if new else None
    found = quotable_of(now).find("\n".join(then.lines[span[0] - 1 : span[1]]))
    return min(found, key=lambda place: abs(place[0] - span[0]), default=None)


def _pairs(watch: Watch, then: Outline, now: Outline, *, with_types: bool = True) -> list[_Pair]:
    def of_symbols(symbols: Iterable[str]) -> list[_Pair]:
        return [(_in_full(then.named(name)), _in_full(now.named(name))) for name in dict.fromkeys(symbols)]

    def of_words(words: Iterable[str], find: Callable[[Outline, str], list[Part]]) -> list[_Pair]:
        return [(_in_full(find(then, word)), _in_full(find(now, word))) for word in dict.fromkeys(words)]

    pairs = of_symbols(watch.symbols)
    cited = [(then.named(name), now.named(name)) for name in dict.fromkeys(watch.symbols)]
    for first, last in watch.lines:
        if old := then.on_lines(first, last):
            new = _counterparts(old, then, now)
            # A block that is cited to its end also holds what was added at its end.
            closed = [now_part for part, now_part in zip(old, new, strict=False) if part.last <= last]
            pairs.append((_with_headers(old), _with_headers([*new, *_in_full(closed)])))
            cited.append((old, new))
    pairs += of_words(watch.mentions, _holding)
    used = then.used_by((part for old, _ in pairs for part in old), with_types=with_types)
    pairs += of_symbols(part.symbol for part in used if part.is_local or not watch.is_literal)
    pairs += [(_overruling(then, old), _overruling(now, new)) for old, new in cited]
    return pairs + of_words(watch.usages, _using)


def _overruling(outline: Outline, parts: list[Part]) -> list[Part]:
    found: list[Part] = []
    for part in parts:
        found += [*reassignments(outline, part), *later_spreads(part), *exits_before(part), *bypasses(outline, part)]
    return _in_full(found)


def _holding(outline: Outline, word: str) -> list[Part]:
    return [part for part in outline.by_word.get(word, ()) if part.kind != "import"]


def _using(outline: Outline, name: str) -> list[Part]:
    """Leaves out a table that only lists the name in a string, as a table of all settings does."""
    holding = _holding(outline, name)
    return [part for part in holding if part.is_local or part.kind != "value" or name in outline.names_in(part.code)]


def _in_full(parts: Iterable[Part]) -> list[Part]:
    return _with_headers([inner for part in parts for inner in part.subtree()])


def _with_headers(parts: list[Part]) -> list[Part]:
    """Adds the conditions and declarations that the parts stand under."""
    headers = ([each for each in part.ancestors() if each.kind != "section"][::-1] for part in parts)
    return list(dict.fromkeys(each for above, part in zip(headers, parts, strict=True) for each in (*above, part)))


def _shapes(parts: list[Part]) -> list[tuple[int, str]]:
    return [part.shape for part in parts]


def _matcher(old: list[Part], new: list[Part]) -> "SequenceMatcher[tuple[int, str]]":
    return SequenceMatcher(None, _shapes(old), _shapes(new), autojunk=len(new) > _MOST_ALIGNED)


def _counterparts(cited: list[Part], then: Outline, now: Outline) -> list[Part]:
    """Finds the parts that stand where `cited` stood, within the symbol that held them if that still exists."""
    before, after = then.parts, now.parts
    named = [part for part in (cited[0], *cited[0].ancestors()) if part.name and part.kind in ("function", "class")]
    if owner := next((part for part in named if part.last >= cited[-1].head_last and now.named(part.symbol)), None):
        before, after = ([p for root in each.named(owner.symbol) for p in root.subtree()] for each in (then, now))
    if not set(cited) <= set(before):
        before, after = then.parts, now.parts
    start, end = before.index(cited[0]), before.index(cited[-1]) + 1
    found: list[Part] = []
    for tag, old_start, old_end, new_start, new_end in _matcher(before, after).get_opcodes():
        if old_start < end and old_end > start:
            is_paired = tag == "equal" or old_end - old_start == new_end - new_start
            skipped, left = (max(0, start - old_start), max(0, old_end - end)) if is_paired else (0, 0)
            found += after[new_start + skipped : new_end - left]
    wanted = _shapes(before[start:end])
    if _shapes(found) != wanted:
        # Code that moved is still there as often as before. A twin of changed code does not stand in for it.
        were, are = (_places_of(wanted, _shapes(parts)) for parts in (before, after))
        if len(are) >= len(were):
            place = are[were.index(start)]
            found = after[place : place + len(wanted)]
    between = set(before[start:end]) - set(cited)
    is_same = _shapes(found) == wanted
    return [new for old, new in zip(before[start:end], found, strict=True) if old not in between] if is_same else found


def _places_of(wanted: list[tuple[int, str]], shapes: list[tuple[int, str]]) -> list[int]:
    return [at for at, shape in enumerate(shapes) if shape == wanted[0] and shapes[at : at + len(wanted)] == wanted]


def _hunks(then: Outline, old: list[Part], now: Outline, new: list[Part]) -> Iterator[tuple[str, ...]]:
    if _shapes(old) == _shapes(new):
        # A type that was added says nothing new. One that was there may be what the fact is about.
        retyped = [at for at, part in enumerate(old) if part.annotation not in ("", new[at].annotation)]
        edits = [("replace", at, at + 1, at, at + 1) for at in retyped]
    else:
        edits = [*_matcher(old, new).get_opcodes()]
    for tag, old_start, old_end, new_start, new_end in edits:
        if tag != "equal":
            removed, added = old[old_start:old_end], new[new_start:new_end]
            part = (added or removed)[0]
            where = f"line {part.first}" if added else f"was line {part.first}"
            before, after = _written(then, removed), _written(now, added)
            if shared := set(before) & set(after) if set(before) != set(after) else set():
                before, after = ([line for line in lines if line not in shared] for lines in (before, after))
            lines = [*(f"-{line}" for line in _first_few(before)), *(f"+{line}" for line in _first_few(after))]
            yield f"@@ {where}{f', {part.symbol}' if part.symbol else ''}", *lines


def _written(outline: Outline, parts: list[Part]) -> list[str]:
    """Returns the parts' own lines, with secrets masked."""
    numbers = {
        number for part in parts for number in (*range(part.first, part.head_last + 1), *_closing(outline, part))
    }
    text = "\n".join(outline.lines[number - 1] for number in sorted(numbers) if number <= len(outline.lines))
    return [line.rstrip() for line in mask(text).split("\n") if line.strip()]


def _closing(outline: Outline, part: Part) -> list[int]:
    """Returns the line after a part's children, if it holds more than brackets, as `}, 500)` does."""
    is_own = part.children and part.children[-1].last < part.last <= len(outline.lines)
    return [part.last] if is_own and any(map(str.isalnum, outline.lines[part.last - 1])) else []


def _first_few(lines: list[str]) -> list[str]:
    """Cuts one side of a hunk, so that the other side is seen too."""
    most = _MOST_LINES // 2 - 1
    return lines if len(lines) <= most else [*lines[: most - 1], f"… and {len(lines) - most + 1:,} more lines"]
