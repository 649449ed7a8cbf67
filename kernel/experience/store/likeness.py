"""Measures how alike two texts are by their topic words, which are the terms left after common words are dropped."""

import re
from functools import cache, lru_cache

from leadline.bridges.base.terms import terms

# Words that nearly every task or report holds, so sharing them does not make two texts related.
_COMMON_WORDS = """
    add new make made create write wrote written read get got set put use run ran file folder directory path name
    named called contain content text line task work thing need want try check see look show give take keep find found
    change update edit fix done finish complete ok okay yes thanks hello hi help sure like way good right exactly
    following one two first next last shell command output result error fail failure expected observed exit code
    true false txt today time
"""


@cache
def _common() -> frozenset[str]:
    return frozenset(terms(_COMMON_WORDS))


@lru_cache(maxsize=65536)
def topic(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if len(term) > 1 and not term.isdecimal()) - _common()


def likeness(one: str, other: str) -> float:
    """Returns the share of topic words that both texts have, from 0 to 1."""
    ours, theirs = topic(one), topic(other)
    return len(ours & theirs) / len(ours | theirs) if ours and theirs else float(is_same(one, other))


def is_same(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def keywords(text: str, among: frozenset[str] | None = None) -> list[str]:
    """Returns the topic words as they were written, each once."""
    found: dict[frozenset[str], str] = {}
    for word in re.findall(r"[^\W_]+", text):
        if (stems := topic(word)) and (among is None or stems <= among):
            found.setdefault(stems, word.lower())
    return list(found.values())
