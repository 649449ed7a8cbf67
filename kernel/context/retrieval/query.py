"""Turns a task into concepts. A concept is a word of the task, with the indexed terms that it may stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from string import ascii_lowercase

from leadline.bridges.base.terms import terms
from leadline.kernel.context.retrieval import vocabulary
from leadline.kernel.context.retrieval.index import FactIndex

MAX_CHARACTERS = 4000
MAX_CONCEPTS = 60
VARIANT, SYNONYM = 0.75, 0.55
_FILLER, _AMOUNT, _EVERYDAY, _DISTINCTIVE = 0.25, 0.4, 1.0, 1.5
_SHORTEST_PART = 4
_PARTICLES = ("in", "out", "up", "on", "off", "back")
_PREFIXES = ("re", "un", "de", "non", "pre", "sub", "mis", "auto", "multi", "over")
_WORDS = re.compile(r"[A-Za-z]+")


@dataclass
class Concept:
    term: str
    specificity: float
    """How strongly a match suggests that the task is about this repository."""
    forms: dict[str, float] = field(default_factory=dict)
    """Terms in the index, each with the certainty that it means the same."""

    @property
    def weight(self) -> float:
        return min(1.0, self.specificity)


def concepts_of(index: FactIndex, task: str) -> list[Concept]:
    task = task[:MAX_CHARACTERS]
    asked = dict.fromkeys(terms(task))
    words = sorted(asked, key=lambda term: term in vocabulary.filler())[:MAX_CONCEPTS]
    concepts = {term: Concept(term, _specificity(term), dict(_forms(index, term))) for term in words}
    for first, second in pairwise(_WORDS.findall(task.lower())):
        # "change log" and "logged in" may be one word here.
        spellings = f"{first}{second} {''.join(terms(first))}{second if second in _PARTICLES else ''}"
        for joined in terms(spellings) if min(len(first), len(second)) > 1 else ():
            is_word = joined not in asked and (joined in vocabulary.synonyms() or index.has(joined))
            if is_word and len(concepts) < 2 * MAX_CONCEPTS:
                concepts[joined] = Concept(joined, _specificity(joined), dict(_forms(index, joined)))
    return list(concepts.values())


def is_lookup(task: str) -> bool:
    """Tells whether the task is a word or two to look up, and not a sentence."""
    return len(task.split()) <= 2


def _specificity(term: str) -> float:
    if term in vocabulary.filler() or (term.isascii() and len(term) == 1):
        return _FILLER
    if term in vocabulary.amounts() or (term.isdigit() and len(term) < 3):
        return _AMOUNT
    return _EVERYDAY if term in vocabulary.everyday() or term.isdigit() else _DISTINCTIVE


def _forms(index: FactIndex, term: str) -> Iterator[tuple[str, float]]:
    """Yields a term's forms, the least certain first, so that a more certain reading of a form replaces it."""
    if number := re.fullmatch(r"([0-9]+)s", term):
        term = number[1]
    related = set() if term in vocabulary.filler() else vocabulary.synonyms().get(term, set())
    yield from ((other, SYNONYM) for other in sorted(related) if index.has(other))
    is_indexed, is_known = index.has(term), term in vocabulary.everyday() or term in vocabulary.filler()
    if term.isalpha() and len(term) >= _SHORTEST_PART and term not in vocabulary.filler():
        longer = (other for other in index.starting_with(term, 8) if other.isalpha())
        yield from ((other, SYNONYM if is_known or len(term) == _SHORTEST_PART else VARIANT) for other in longer)
        if not is_known:
            yield from ((part, SYNONYM) for part in _parts(term) if index.has(part))
        if not (is_indexed or is_known or related) and term.isascii() and 6 <= len(term) <= 20:
            yield from ((meant, VARIANT) for meant in sorted(_typo_fixes(term)) if index.has(meant))
    if is_indexed:
        yield term, 1.0


def _parts(term: str) -> Iterator[str]:
    """Yields the starts and ends of a long word that may be words themselves: `reindex` gives `index`."""
    for length in range(max(_SHORTEST_PART, (len(term) + 1) // 2), len(term)):
        if length > _SHORTEST_PART:
            yield term[:length]
        if term[:-length] in _PREFIXES or term[:-length] in vocabulary.everyday():
            yield term[-length:]


def _typo_fixes(term: str) -> set[str]:
    """Returns the words of which `term` may be a typo: one letter left out, doubled or swapped with the next."""
    splits = [(term[:cut], term[cut:]) for cut in range(1, len(term))]
    found = {start + end[1:] for start, end in splits} | {start + end[1::-1] + end[2:] for start, end in splits}
    return found | {start + letter + end for start, end in splits for letter in ascii_lowercase}
