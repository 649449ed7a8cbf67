"""Scores documents with BM25, one concept at a time, and decides whether a task is about this repository at all."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass

from leadline.kernel.context.retrieval.documents import UNIT_WEIGHT, DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.retrieval.query import Concept

Scores = dict[int, float]
"""Scores by document number."""

_SATURATION, _LENGTH_EFFECT = 1.0, 0.5
_IN_PASSING, _AS_TOPIC = 0.7, 1.2
"""What a word counts for when a document has it only faintly, and when it is the subject, a tag or repeated."""
_ELSEWHERE_IN_PACK = 0.3
_LONG_TEXT = 1.4
"""An ADR has many words, so it must share this many times more with the task than a fact must."""
_NEEDED, _NEEDED_PER_UNKNOWN, _NEEDED_PER_WORD, _MOST_NEEDED = 1.2, 0.1, 0.02, 4
_USUAL_SIZE, _SIZE_EFFECT = 3000, 0.3


@dataclass
class Hits:
    """How one concept's best form matches each document. The lists have one item for each `DocumentKind`."""

    concept: Concept
    scores: list[Scores]
    certainty: list[Scores]
    in_packs: Scores
    """The certainty of the concept's most certain form anywhere in each pack."""


def find_hits(index: FactIndex, concept: Concept) -> Hits:
    hits = Hits(concept, [{} for _ in DocumentKind], [{} for _ in DocumentKind], {})
    postings = {term: list(index.postings(term)) for term in concept.forms}
    rarities = {term: rarity(index, sum(len(found[2]) for found in postings[term]) // 3) for term in postings}
    fixed = UNIT_WEIGHT * _SATURATION * (1 - _LENGTH_EFFECT)
    for term, certainty in concept.forms.items():
        # A rare synonym of a common word counts for no more than the word itself.
        worth = concept.weight * certainty * min(rarities[term], rarities.get(concept.term, 1)) * (_SATURATION + 1)
        faint, strong = certainty * _IN_PASSING, certainty * _AS_TOPIC
        for kind, first, entries in postings[term]:
            scores, certain = hits.scores[kind], hits.certainty[kind]
            per_length = UNIT_WEIGHT * _SATURATION * _LENGTH_EFFECT / index.mean_lengths[kind]
            hits.in_packs[first] = max(certainty, hits.in_packs.get(first, 0))
            for place, weight, length in zip(entries[::3], entries[1::3], entries[2::3], strict=True):
                score, number = worth * weight / (weight + fixed + per_length * length), first + place
                if score > scores.get(number, 0):
                    scores[number] = score
                    certain[number] = strong if weight > UNIT_WEIGHT else faint if weight < UNIT_WEIGHT else certainty
    return hits


def rarity(index: FactIndex, documents: int) -> float:
    """Returns the inverse document frequency, scaled so that a term in one document has 1 in any repository."""
    total = max(sum(index.counts), documents) + 1
    return math.log(1 + (total - documents + 0.5) / (documents + 0.5)) / math.log(1 + (total - 0.5) / 1.5)


def sum_scores(hits: list[Hits], kind: DocumentKind) -> Scores:
    total: Scores = defaultdict(float)
    for found in hits:
        for number, score in found.scores[kind].items():
            total[number] += score
    return dict(total)


def best_of(scores: Scores, count: int) -> list[int]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)


def is_related(index: FactIndex, hits: list[Hits], best: list[list[int]]) -> bool:
    """Tells whether one of the `best` documents of any kind shares more with the task than chance would give."""
    needed = _support_needed(index, [found.concept for found in hits])
    hits = [found for found in hits if found.concept.weight == 1]
    for kind in DocumentKind:
        for number in best[kind]:
            support = 0.0
            for found in hits:
                around = 0 if kind is DocumentKind.ADR else _ELSEWHERE_IN_PACK * found.in_packs.get(pack_of(number), 0)
                support += found.concept.specificity * max(found.certainty[kind].get(number, 0), around)
            if support >= needed * (_LONG_TEXT if kind is DocumentKind.ADR else 1):
                return True
    return False


def _support_needed(index: FactIndex, concepts: list[Concept]) -> float:
    """Returns the support needed: more for a long task or one with many unknown words, less in a small repository."""
    total = sum(concept.specificity for concept in concepts)
    unknown = sum(concept.specificity * (1 - max(concept.forms.values(), default=0)) for concept in concepts)
    words = sum(count * length for count, length in zip(index.counts, index.mean_lengths, strict=True)) / UNIT_WEIGHT
    chance = min(1, words / _USUAL_SIZE) ** _SIZE_EFFECT
    usual = min(_NEEDED + _NEEDED_PER_UNKNOWN * unknown + _NEEDED_PER_WORD * total, _MOST_NEEDED)
    return max(0.5, min(total / 2, chance * usual))
