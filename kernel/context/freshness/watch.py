"""Works out what a fact depends on in one file: the places that it cites, or else what its words and evidence name."""

import re
from dataclasses import dataclass, field

from leadline.bridges.source_code.code_quotes import quotable_of
from leadline.bridges.source_code.outline import WORD, Outline, Part
from leadline.bridges.source_code.quotes import loosely
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.sources import lines_of

_IDENTIFIER = re.compile(r"\w*[^\W_]_\w+|_\w+|[a-z][a-z0-9]*[A-Z]\w*")
_DOTTED = re.compile(r"[^\W\d]\w*(?:(?:\.|::|#)[^\W\d]\w*)*")
_AS_CODE = re.compile(r"`([^`]+)`|(\w+)\(\)")
_VALUE = re.compile(r"(?<![\w.])\d[\d_]*(?:,\d{3}(?!\d))*(?:\.\d+)?|\b(?:true|false|null|nil|None)\b", re.I)


@dataclass
class Watch:
    whole: bool = False
    symbols: list[str] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)
    """Identifiers, each of which stands for the statements that hold it."""
    usages: list[str] = field(default_factory=list)
    """The same for the names of values, without whatever else those statements use."""
    lines: list[tuple[int, int]] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)
    """Words that must stay in the file. They are how a fact depends on a comment."""
    is_literal: bool = False
    """Whether the fact only repeats the conditions of its lines, and so holds whatever the names in them stand for."""


def watch_of(fact: Fact, path: str, then: Outline) -> Watch:
    """`then` is the file as it was when the fact was confirmed. What cannot be narrowed safely is watched whole."""
    quoted = {quote: spans for quote in fact.quotes_in(path) if (spans := quotable_of(then).find(quote))}
    watch, places = Watch(quotes=[*quoted]), {source.place for source in fact.sources if source.path == path}
    for place in sorted(places - {""}):
        if (span := lines_of(place)) and span[0] <= len(then.lines):
            watch.lines.append(span)
            if not then.on_lines(*span):
                _watch_comment(watch, span, then)
        elif then.named(place):
            watch.symbols.append(place)
        else:
            watch.whole = True
    if "" in places:
        _narrow(watch, fact, then, quoted)
    elif watch.lines and not watch.symbols:
        watch.is_literal = _repeats_conditions(fact, [part for span in watch.lines for part in then.on_lines(*span)])
    return watch


def _repeats_conditions(fact: Fact, cited: list[Part]) -> bool:
    guards = [each for part in cited for each in (part, *part.ancestors()) if each.condition]
    as_code = {loosely(code) for code, _ in _AS_CODE.findall(fact.text)}
    is_repeated = bool(guards) and all(loosely(each.condition) in as_code for each in guards)
    return is_repeated and values_in(fact.text) <= _values_of([*cited, *guards])


def _watch_comment(watch: Watch, span: tuple[int, int], then: Outline) -> None:
    """Watches a cited comment's words, or those that are quoted from it, and the declaration that it describes."""
    watch.quotes = watch.quotes or ["\n".join(then.lines[span[0] - 1 : span[1]])]
    below = next((part for part in then.parts if part.first > span[1]), None)
    described = then.around(span[0]) if then.language == "python" else below
    if described and described.kind in ("function", "class"):
        watch.lines.append((described.first, described.first))


def values_in(text: str) -> set[str]:
    """Returns the numbers and truth values, spelled one way."""
    return {re.sub(r"[_,]|\.0+$", "", value).lower() for value in _VALUE.findall(text)}


def _values_of(parts: list[Part]) -> set[str]:
    return values_in(" ; ".join(part.code for part in parts))


def _narrow(watch: Watch, fact: Fact, then: Outline, quoted: dict[str, list[tuple[int, int]]]) -> None:
    stated, spans = values_in(fact.text), [span for spans in quoted.values() for span in spans]
    symbols, mentions = _named_by_words(fact, fact.text, then)
    # Narrowing to what one clause names would leave another unwatched.
    clauses = [clause for clause in re.sub(r"`[^`]*;[^`]*`", "", fact.text).split("; ") if clause.strip()]
    watch.whole |= len(clauses) > 1 and not all(any(_named_by_words(fact, clause, then)) for clause in clauses)
    # A plain word that is also a name is too weak to narrow a fact, but it widens one that is narrowed.
    plain = [part for word in WORD.findall(fact.text) for part in then.by_name.get(word, ()) if _is_member(part)]
    watch.symbols += [part.symbol for part in plain if part.kind != "class"]
    held = [part for word in mentions for part in then.by_word[word] if part.kind != "import"]
    cited = [part for span in spans for part in then.on_lines(*span)]
    if stated and stated <= _values_of(cited) & values_in(" ; ".join(quoted)):
        watch.lines += spans
        watch.mentions += mentions
        watch.usages += [part.name for part in cited if part.kind == "value"]
        watch.symbols += symbols
        return
    if stated and stated <= _values_of(held):
        watch.mentions += mentions
        around = []
    else:
        around = held
    around += [part for first, _ in spans if (part := then.around(first)) and part.kind != "import"]
    roots = [*dict.fromkeys(map(_holder, around))]
    watch.symbols += [*symbols, *(root.symbol for root in roots if root.name)]
    watch.lines += [(root.first, root.last) for root in roots if not root.name]
    roots += [part for symbol in symbols for part in then.named(symbol)]
    # What a value means is decided where it is used.
    watch.usages += [root.name for root in roots if root.kind == "value"]
    inside = [inner for root in (*roots, *held) for inner in root.subtree()]
    inside += [inner for used in then.used_by(inside) for inner in used.subtree()]
    seen = _values_of(inside)
    # "30 minutes" may be written as 1800, but not as no number at all.
    lies_elsewhere = (stated - seen) & _values_of(then.parts) or (stated and not seen)
    watch.whole |= not inside or bool(lies_elsewhere)


def _named_by_words(fact: Fact, said: str, then: Outline) -> tuple[list[str], list[str]]:
    """Returns the symbols that these words of the fact name, and its other identifiers that the file holds."""
    text = re.sub(r"\S*/\S*|\b\w+\.(?:py|[jt]sx?|go|rs|md|json)\b", " ", said)
    as_code = {word for spans in _AS_CODE.findall(text) for word in WORD.findall(" ".join(spans))}
    symbols, mentions = [], []
    for written in _DOTTED.findall(text):
        words = WORD.findall(written)
        for name in [written] if then.named(written) else words:
            last = WORD.findall(name)[-1]
            is_identifier = last in as_code or bool(_IDENTIFIER.fullmatch(last))
            # A capital that only starts the sentence names nothing.
            has_capital = not name[1:].islower() or (name[0].isupper() and not fact.text.startswith(name))
            is_name = is_identifier or has_capital or len(words) > 1 or name == fact.row["subject"]
            found = [part.symbol for part in then.named(name) if _is_member(part)] if is_name else []
            symbols += found
            mentions += [last] if is_identifier and not found and last in then.by_word else []
    return symbols, mentions


def _is_member(part: Part) -> bool:
    return part.kind in ("function", "class", "value") and not part.is_local


def _holder(part: Part) -> Part:
    """Returns the function, section or top-level statement that the part belongs to."""
    line = [part, *part.ancestors()]
    if section := next((each for each in line if each.kind == "section"), None):
        return section
    functions = [each for each in line if each.kind == "function"]
    if functions or part.kind in ("field", "value", "class"):
        return functions[-1] if functions else part
    return [each for each in line if each.kind != "class"][-1]
