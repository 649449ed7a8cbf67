"""Loads the fixed word lists: words that say little about a task, and groups of synonyms.

The lists are in `words/`. They hold general English and general software vocabulary only.
"""

from functools import cache
from pathlib import Path

from leadline.bridges.base.terms import terms

_FOLDER = Path(__file__).with_name("words")


def _lines(name: str) -> list[str]:
    return [line for line in (_FOLDER / name).read_text(encoding="utf-8").split("\n") if not line.startswith("#")]


@cache
def filler() -> frozenset[str]:
    return frozenset(terms(" ".join(_lines("filler.txt"))))


@cache
def amounts() -> frozenset[str]:
    return frozenset(terms("four five six seven eight nine ten hundred thousand minute hour week month year"))


@cache
def everyday() -> frozenset[str]:
    return frozenset(terms(" ".join(_lines("everyday.txt"))))


@cache
def synonyms() -> dict[str, set[str]]:
    related: dict[str, set[str]] = {}
    for line in _lines("synonyms.txt"):
        group = set(terms(line))
        for term in group:
            related.setdefault(term, set()).update(group - {term})
    return related
