"""A proposal, which is what a rule or a model says about a file before anything is checked, and helpers to word one."""

import re
from dataclasses import dataclass

from leadline.bridges.source_code.outline import Outline, Part

_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?](?=\s+[A-Z`*_:\[]|\s*$)")
_UNPUNCTUATED_END = re.compile(r"\n\s*(?=(?:The|This|It|If|Means|Defines|Returns?|Use|See|Note|NOTE)\b)")
_COMMENT = re.compile(r"\s*(?:#:?|//[/!]?|/\*+|\*(?!/))\s?(.*?)\s*(?:\*/)?|\s*\*/\s*")
_NOT_WORDS = re.compile(
    r"copyright|licen[cs]e|\b(?:todo|fixme|noqa|pragma|nolint)\b|eslint|istanbul|type:|coding[:=]|^[!@]|^https?:|^go:|^\+build",
    re.I,
)
_MARKUP = (
    (r"!\[[^\]]*\]\([^)]*\)", ""),
    (r"\[([^\]]+)\](?:\([^)]*\)|\[[^\]]*\])", r"\1"),
    (r"(?::[\w-]+)+:`([^`<]+?)\s*<[^`]*>`", r"\1"),
    (r"(?::[\w-]+)+:`[~!.]*([^`]+)`", r"`\1`"),
    (r"(?<!`)`([^`<]+?)(?:\s*<[^`]*>)?`__?", r"\1"),
    (r"``", "`"),
    (r"(?<![\w`])\*\*(.+?)\*\*", r"\1"),
)


@dataclass(frozen=True)
class Proposal:
    rule: str
    """What found it. It starts the draft's ID."""
    about: str
    """What tells it from the rule's other proposals for the file. It leaves out values, which may change."""
    sentence: tuple[str, str, str]
    """The subject, predicate and object."""
    quote: str
    line: int
    """A line near the quote, which may stand in several places."""
    symbol: str = ""
    """What is cited. Without it, the lines of the quote are."""
    kind: str = "implemented"
    weight: float = 1
    """How much an agent is likely to need it, where 1 is usual."""
    topic: str = ""
    """What it shares with proposals that would say the same again, in any file."""


def sentences(text: str) -> list[str]:
    text, found, start = " ".join(text.split()), [], 0
    for end in _SENTENCE_END.finditer(text):
        if text.count("`", start, end.end()) % 2 == 0:
            found.append(text[start : end.end()].strip())
            start = end.end()
    return [*found, text[start:].strip()] if text[start:].strip() else found


def readable(text: str) -> str:
    """Removes the markup of Markdown and reST, but for backticks around code."""
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def opening(doc: str) -> str:
    """Returns the first sentence of a docstring or comment, or nothing if that is not words for a reader."""
    paragraphs = re.split(
        r"\n\s*\n|\n\s*(?=[@:]\w+[ :][^`]|[-*] |Args:)", re.sub(r"^.*\n\s*[~=-]{3,}\n", "", doc).strip()
    )
    first = next(iter(sentences(_UNPUNCTUATED_END.split(paragraphs[0])[0])), "")
    is_words = (
        3 <= len(first.split()) <= 45 and not _NOT_WORDS.search(first) and not re.search(r"[;{}]$| = |[-=]{4}", first)
    )
    return first if is_words and not first.endswith(":") else ""


def comment_before(outline: Outline, line: int) -> str:
    """Returns the words of the comment that ends right above the line."""
    words: list[str] = []
    for text in reversed(outline.lines[max(0, line - 60) : line - 1]):
        if not (comment := _COMMENT.fullmatch(text)) or text.lstrip().startswith(("#[", "#!")):
            break
        words.insert(0, comment[1] or "")
    return "\n".join(words).strip()


def doc_of(outline: Outline, part: Part) -> str:
    """Returns a docstring, or else the comment above the part."""
    return part.doc or comment_before(outline, part.first)


def is_public(part: Part, language: str) -> bool:
    names = [each.name.rpartition(".")[2] for each in (part, *part.ancestors()) if each.name]
    if language == "go":
        return all(name[0].isupper() for name in names)
    is_hidden = language == "rust" and part.kind in ("function", "class") and not re.search(r"\bpub\b", part.code)
    return not is_hidden and not any(name.startswith("_") and not name.endswith("__") for name in names)


def function_of(part: Part) -> Part | None:
    return next((each for each in part.ancestors() if each.kind == "function"), None)


def called(part: Part) -> str:
    """Returns a symbol as a reader would name it: a constructor by its class."""
    return f"`{re.sub(r'[.](?:__init__|constructor)$', '', part.symbol)}`"


def shortened(text: str, width: int) -> str:
    """Cuts a quote between two words, so that what is left is still in the file."""
    return text if len(text) <= width else text[:width].rpartition(" ")[0]
