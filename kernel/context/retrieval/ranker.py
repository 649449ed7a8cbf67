"""Ranks facts, packs and ADRs by a task's words, the files that it names, and what is linked to the matches."""

import heapq
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from leadline.bridges.base.terms import terms
from leadline.kernel.context.retrieval import vocabulary
from leadline.kernel.context.retrieval.bm25 import Hits, Scores, find_hits, is_related, rarity, sum_scores
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.retrieval.query import MAX_CHARACTERS, Concept, concepts_of

K = TypeVar("K")

_FROM_PACK, _FROM_ADR = 0.3, 0.2
"""What a word is worth to a fact that lacks it, when its pack or an ADR that it cites has it."""
_PACK_PRIOR = 0.35
_FEEDBACK, _GRAPH = 0.12, 0.15
_CUT_OFF = 0.3
"""The share of the best score below which a match is dropped."""
_MOST_RESCORED = 200
_COMMON_FROM = 200
"""A word in this many documents says nothing about similarity, and is slow to look up."""
_WORDS = re.compile(r"[\w./-]+")


@dataclass
class Ranking:
    """Document numbers with their scores, best first. All are empty for a task about something else."""

    facts: Scores = field(default_factory=dict)
    packs: Scores = field(default_factory=dict)
    adrs: Scores = field(default_factory=dict)
    described: Scores = field(default_factory=dict)
    """The scores of packs by their own text alone, without their facts."""
    matched: dict[int, list[str]] = field(default_factory=dict)
    """The words and paths that led to each pack."""


def rank(
    index: FactIndex,
    task: str,
    paths: Sequence[str] = (),
    factors: Mapping[str, float] | None = None,
    *,
    related_only: bool = True,
) -> Ranking:
    """Ranks the documents. `factors` multiply the scores of some packs' facts. A search turns `related_only` off."""
    hits = [find_hits(index, concept) for concept in concepts_of(index, task)]
    facts, packs, adrs = (sum_scores(hits, kind) for kind in DocumentKind)
    if related_only:
        _add_inherited(index, hits, facts, adrs)
        # Too far under the cut-off to be worth more work.
        too_low = max(facts.values(), default=0) * _CUT_OFF / 3
        facts = {number: score for number, score in facts.items() if score >= too_low}
    if related_only and not is_related(index, hits, [_best(scores, 30) for scores in (facts, packs, adrs)]):
        hits, facts, packs, adrs = [], {}, {}, {}
    named = _add_named(index, task, paths, [facts, packs, adrs])
    described, packs = packs, _pack_scores(facts, packs)
    if related_only and facts:
        _add_associations(index, [found.concept for found in hits], facts)
    top, priors = max(packs.values(), default=1), {}
    for number, score in packs.items():
        factor = (factors or {}).get(index.packs[number].slug, 1)
        priors[number] = (1 - _PACK_PRIOR + _PACK_PRIOR * score / top) * factor
    facts = {number: score * priors[pack_of(number)] for number, score in facts.items()}
    best = max((*facts.values(), *adrs.values()), default=0)
    floor = _CUT_OFF if related_only else 0
    facts, adrs = _above(facts, floor * max(facts.values(), default=0)), _above(adrs, 2 * floor * best)
    packs = _above(packs, floor * top)
    return Ranking(facts, packs, adrs, described, _reasons(task, hits, facts, packs, named))


def _best(scores: dict[K, float], count: int) -> list[K]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)


def _above(scores: Scores, floor: float) -> Scores:
    """Sorts the scores that reach `floor`. In a tie the later row comes first, as it is usually the newer."""
    return dict(sorted(((n, s) for n, s in scores.items() if s >= floor), key=lambda hit: (-hit[1], -hit[0])))


def _add_inherited(index: FactIndex, hits: list[Hits], facts: Scores, adrs: Scores) -> None:
    """Gives facts part of the score of their pack, and of the best ADRs that they cite."""
    citing: dict[int, list[int]] = defaultdict(list)
    for adr in _best(adrs, 3):
        for number in index.with_key(f"path {index.adr(adr).path}", DocumentKind.FACT)[:_MOST_RESCORED]:
            citing[number].append(adr)
    packs = sum_scores(hits, DocumentKind.PACK)
    # A task that only the pack's README describes still wants that pack's facts.
    slugs = [index.packs[pack].slug for pack in _best(packs, 2)]
    members = [number for slug in slugs for number in index.with_key(f"pack {slug}", DocumentKind.FACT)[-30:]]
    for number in {*_best(facts, _MOST_RESCORED), *citing, *members}:
        for found in hits:
            from_adrs = max((found.scores[DocumentKind.ADR].get(adr, 0) for adr in citing.get(number, ())), default=0)
            around = max(_FROM_PACK * found.scores[DocumentKind.PACK].get(pack_of(number), 0), _FROM_ADR * from_adrs)
            if (gain := around - found.scores[DocumentKind.FACT].get(number, 0)) > 0:
                facts[number] = facts.get(number, 0) + gain


def _add_named(index: FactIndex, task: str, paths: Sequence[str], scores: list[Scores]) -> dict[int, list[str]]:
    """Scores the files and IDs that are in `paths` or in the task. Returns the names that led to each pack."""
    scale = max(1.0, *scores[DocumentKind.FACT].values(), 0)
    named: dict[int, list[str]] = defaultdict(list)
    words = (word.rstrip("./-").removeprefix("./") for word in _WORDS.findall(task[:MAX_CHARACTERS]))
    written = [word for word in words if word and not word.isalpha() and not word.isdigit()][:40]
    for name in dict.fromkeys((*paths[:200], *written)):
        keys = {f"id {name}": 2.0, f"path {name}": 1.0 if name in paths else 0.5}
        if name in paths:
            keys |= dict.fromkeys(index.starting_with(f"path {name}/", 500), 0.6)
            keys |= {f"path {name[:cut]}": 0.5 for cut, letter in enumerate(name) if letter == "/"}
        for kind in DocumentKind:
            gains: Scores = {}
            for key, worth in keys.items():
                numbers = index.with_key(key, kind)
                gain = scale * worth * (0.5 + rarity(index, len(numbers)) / 2)
                gains |= {number: max(gain, gains.get(number, 0)) for number in numbers}
            for number, gain in gains.items():
                scores[kind][number] = scores[kind].get(number, 0) + gain
            for pack in {pack_of(number) for number in gains}:
                named[pack].append(name)
    return named


def _pack_scores(facts: Scores, own: Scores) -> Scores:
    """Scores each pack by its own text and its best few facts, so that size alone gains nothing."""
    by_pack: dict[int, list[float]] = defaultdict(list)
    for number, score in facts.items():
        by_pack[pack_of(number)].append(score)
    best = {pack: enumerate(heapq.nlargest(3, by_pack[pack]), 1) for pack in {*own, *by_pack}}
    return {pack: own.get(pack, 0) / 2 + sum(score / place for place, score in best[pack]) for pack in best}


def _add_associations(index: FactIndex, concepts: list[Concept], facts: Scores) -> None:
    """Raises the facts that resemble the best ones, or that the knowledge graph joins to a word of the task."""
    asked = {term for concept in concepts for term in concept.forms}
    weights: dict[str, float] = defaultdict(float)
    top = max(facts.values())
    for number in _best(facts, 3):
        for term in dict.fromkeys(terms(index.fact(number).text)[:60]):
            weights[term] += _FEEDBACK * (facts[number] / top) ** 2
    for node, others in index.edges(concept.term for concept in concepts):
        for term in others if asked.issuperset(node) else ():
            weights[term] += _GRAPH / len(others)
    fresh = [term for term in _best(weights, 60) if term not in asked and term not in vocabulary.filler()]
    wanted = [term for term in fresh if index.count_documents(term) < _COMMON_FROM][:25]
    hits = [find_hits(index, Concept(term, weights[term], {term: 1})) for term in wanted]
    related = sum_scores(hits, DocumentKind.FACT)
    for number in related.keys() & facts.keys():
        facts[number] += min(related[number], top / 5, facts[number])


def _reasons(
    task: str, hits: list[Hits], facts: Scores, packs: Scores, named: dict[int, list[str]]
) -> dict[int, list[str]]:
    spelled = {term: word for word in re.findall(r"\w+", task[:MAX_CHARACTERS]) for term in terms(word)}
    leaders = {pack_of(number): number for number in reversed(facts)}
    reasons = {}
    for pack in packs:
        words = [
            spelled.get(found.concept.term, found.concept.term)
            for found in hits
            if pack in found.scores[DocumentKind.PACK] or leaders.get(pack) in found.scores[DocumentKind.FACT]
        ]
        reasons[pack] = list(dict.fromkeys((*named.get(pack, ()), *words)))
    return reasons
