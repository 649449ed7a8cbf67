"""Decides whether a task is about this repository at all, and which of the scored documents are worth showing."""

import heapq
import math
from statistics import fmean

from leadline.kernel.context.retrieval.bm25 import Hits, Scores, best_of, is_related
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.passages import WORD_WORTH

WEAK = 0.3
"""The share of the best score below which a match is weak."""
_FAINT = 0.1
"""Below this share a match is not worth sorting, and a large repository has thousands."""
_RELATED, _SURE = 0.19, 0.4
"""The closeness that the nearest few facts need on average, and that one document needs alone."""


def by_meaning(words: list[Scores], closeness: list[Scores], *, related_only: bool) -> list[Scores]:
    """Adds the scores for words to those for meaning. The lists have one item for each `DocumentKind`."""
    joined = [
        {number: close + WORD_WORTH * shared.get(number, 0) for number, close in near.items()}
        for near, shared in zip(closeness, words, strict=True)
    ]
    facts, packs, adrs = joined
    # In a larger repository more facts come near by chance, so more of them are asked. A tiny one has few to ask.
    nearest = heapq.nlargest(min(math.isqrt(len(facts)), len(facts) // 4) + 1, facts.values())
    best = max(max(scores.values(), default=0) for scores in joined)
    if best >= _SURE or fmean(nearest or [0]) >= _RELATED:
        floor = max(_RELATED, 2 * WEAK * best)
        kept = [above(facts, WEAK * best), above(packs, floor), above(adrs, floor)]
    else:
        kept = [{} for _ in DocumentKind]
    if related_only:
        return kept
    # A search also lists whatever shares a word.
    return [
        chosen | {number: scores[number] for number in shared.keys() & scores.keys()}
        for chosen, shared, scores in zip(kept, words, joined, strict=True)
    ]


def by_words(index: FactIndex, hits: list[Hits], words: list[Scores], *, is_lookup: bool) -> list[Scores]:
    """Keeps the matches of a related task. In a sentence a weak match may be the right one, so the budget decides."""
    if not is_related(index, hits, [best_of(scores, 30) for scores in words]):
        return [{} for _ in DocumentKind]
    facts, packs, adrs = words
    floor = (2 * WEAK if is_lookup else _FAINT) * max(facts.values(), default=0)
    return [above(facts, floor), packs, above(adrs, 2 * WEAK * max((*facts.values(), *adrs.values()), default=0))]


def above(scores: Scores, floor: float) -> Scores:
    """Sorts the scores that reach `floor`. In a tie the later row comes first, as it is usually the newer."""
    return dict(sorted(((n, s) for n, s in scores.items() if s >= floor), key=lambda hit: (-hit[1], -hit[0])))
