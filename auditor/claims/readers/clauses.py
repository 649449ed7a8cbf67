"""Splits a sentence into clauses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from leadline.auditor.claims.readers.language import languages_of
from leadline.auditor.claims.readers.prose import Sentence


@dataclass(frozen=True)
class Clause:
    sentence: Sentence
    start: int
    end: int

    @classmethod
    def whole(cls, sentence: Sentence) -> "Clause":
        return cls(sentence, 0, len(sentence.words))

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]

    @cached_property
    def words(self) -> str:
        return self.sentence.words[self.start : self.end]

    def without(self, *markers: str) -> str:
        return "".join(" " if mark in markers else letter for letter, mark in zip(self.text, self.words, strict=False))

    def marked(self, marker: str) -> list[str]:
        return self.sentence.marked(marker, self.start, self.end)


def clauses(sentence: Sentence) -> Iterator[Clause]:
    words = sentence.words
    turns = (turn for language in languages_of(words) for turn in language.term("turn").finditer(words))
    return (Clause(sentence, end - len(words[start:end].lstrip()), end) for start, end in spans_between(turns, words))


def spans_between(cuts: Iterable[re.Match[str]], words: str) -> Iterator[tuple[int, int]]:
    """Yields the spans that lie between the matches, and are not blank."""
    start = 0
    for begin, end in [*sorted(cut.span() for cut in cuts), (len(words),) * 2]:
        if words[start:begin].strip():
            yield start, begin
        start = max(start, end)
