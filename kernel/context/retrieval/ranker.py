"""Ranks facts, packs and ADRs by a task's meaning, its words and the files that it names."""

import heapq
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from leadline.bridges.base.terms import terms
from leadline.kernel.context.retrieval import cut_off
from leadline.kernel.context.retrieval.bm25 import Hits, Scores, best_of, find_hits, rarity, sum_scores
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.retrieval.meaning import Patience, closeness_to
from leadline.kernel.context.retrieval.passages import Focus
from leadline.kernel.context.retrieval.query import MAX_CHARACTERS, concepts_of, is_lookup

_FROM_PACK, _FROM_ADR = 0.3, 0.2
"""What a word is worth to a fact that lacks it, when its pack or an ADR that it cites has it."""
_MOST_RESCORED = 200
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
    focus: Focus = field(default_factory=Focus)


def rank(
    index: FactIndex,
    task: str,
    paths: Sequence[str] = (),
    factors: Mapping[str, float] | None = None,
    *,
    related_only: bool = True,
    patience: Patience = Patience.PROMPT,
) -> Ranking:
    """Ranks the documents. `factors` multiply the scores of some packs' facts. A search turns `related_only` off."""
    hits = [find_hits(index, concept) for concept in concepts_of(index, task)]
    scores = [sum_scores(hits, kind) for kind in DocumentKind]
    if related_only:
        _add_inherited(index, hits, scores[DocumentKind.FACT], scores[DocumentKind.ADR])
    if closeness := closeness_to(index, task[:MAX_CHARACTERS], patience) if hits else None:
        scores = cut_off.by_meaning(scores, closeness.documents, related_only=related_only)
    elif related_only:
        scores = cut_off.by_words(index, hits, scores, is_lookup=is_lookup(task))
    hits = hits if any(scores) else []
    named = _add_named(index, task, paths, scores)
    facts, described, adrs = scores
    packs = _pack_scores(facts, described)
    by_pack = {number: (factors or {}).get(index.packs[number].slug, 1) for number in packs}
    facts = cut_off.above({number: score * by_pack[pack_of(number)] for number, score in facts.items()}, 0)
    packs = cut_off.above(packs, cut_off.WEAK * max(packs.values(), default=0) if related_only else 0)
    forms = {term: found.concept.weight * sure for found in hits for term, sure in found.concept.forms.items()}
    focus = Focus(forms, closeness.passages if closeness else {})
    return Ranking(facts, packs, cut_off.above(adrs, 0), described, _reasons(task, hits, facts, packs, named), focus)


def _add_inherited(index: FactIndex, hits: list[Hits], facts: Scores, adrs: Scores) -> None:
    """Gives facts part of the score of their pack, and of the best ADRs that they cite."""
    citing: dict[int, list[int]] = defaultdict(list)
    for adr in best_of(adrs, 3):
        for number in index.with_key(f"path {index.adr(adr).path}", DocumentKind.FACT)[:_MOST_RESCORED]:
            citing[number].append(adr)
    packs = sum_scores(hits, DocumentKind.PACK)
    # A task that only the pack's README describes still wants that pack's facts.
    matched = set(map(pack_of, facts))
    slugs = [index.packs[pack].slug for pack in best_of(packs, 2) if pack not in matched]
    members = [number for slug in slugs for number in index.with_key(f"pack {slug}", DocumentKind.FACT)[-30:]]
    for number in {*best_of(facts, _MOST_RESCORED), *citing, *members}:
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
