"""Splits a sentence into clauses."""

from collections.abc import Iterator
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

    def marked(self, marker: str) -> list[str]:
        return self.sentence.marked(marker, self.start, self.end)


def clauses(sentence: Sentence) -> Iterator[Clause]:
    turns = [
        turn for language in languages_of(sentence.words) for turn in language.term("turn").finditer(sentence.words)
    ]
    start = 0
    for begin, end in [*sorted(turn.span() for turn in turns), (len(sentence.words),) * 2]:
        if sentence.words[start:begin].strip():
            yield Clause(sentence, begin - len(sentence.words[start:begin].lstrip()), begin)
        start = max(start, end)
