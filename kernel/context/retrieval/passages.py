"""Cuts a long fact into clauses, so that it is compared with a task clause by clause and can be shown in part."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from leadline.bridges.base.files import compact_json
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.terms import terms
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.retrieval.budget import barry_tokens

WORD_WORTH = 0.05
"""What a rare word in common adds to the closeness of two meanings, which runs from about 0 to 1."""
GAP = "…"
_SHORT_FACT, _LONGEST_CLAUSE, _LONGEST_HEAD = 400, 200, 100
_CLAUSE_END = re.compile(r"(?<=[;.!?])\s+|(?<=[；。])")


@dataclass(frozen=True)
class Focus:
    """What a task is looking for."""

    forms: Mapping[str, float] = field(default_factory=dict)
    """Its terms and their synonyms, with their weights."""
    closeness: Mapping[str, float] = field(default_factory=dict)
    """How near each passage is to it in meaning, if that is known."""


def passages_of(fact: Fact) -> list[str]:
    """Returns the texts whose meanings stand for the fact."""
    if len(fact.text) <= _SHORT_FACT:
        return [" ".join([f"{fact.route.replace('-', ' ')}:", fact.text, *fact.row.get("tags", ())])[: 2 * _SHORT_FACT]]
    return [_passage(fact, clause) for clause in _clauses(fact.row["object"])]


def _passage(fact: Fact, clause: str) -> str:
    return f"{fact.row['subject'][:_LONGEST_HEAD]}: {clause}"


@lru_cache(maxsize=256)
def _clauses(text: str) -> list[str]:
    # Masked first, since a secret that is cut in two is no longer recognised.
    parts = _CLAUSE_END.split(mask(text))
    return [line for part in parts for line in textwrap.wrap(part, _LONGEST_CLAUSE, break_on_hyphens=False)]


def _shortened(fact: Fact, focus: Focus, budget: int) -> Fact | None:
    """Returns the part to show of a fact whose sentence would take over a quarter of the budget.

    It has the subject, the predicate and the clauses that match best, and first the files that are named like them.
    """
    if len(fact.text) <= max(budget, _LONGEST_CLAUSE):
        return None
    clauses = _clauses(fact.row["object"])
    scores, room, kept = _scores(fact, clauses, focus), budget // 2, set[int]()
    for place in sorted(range(len(clauses)), key=lambda place: -scores[place]):
        room -= len(clauses[place]) + 1
        if kept and (room < 0 or scores[place] < max(scores) / 2):
            break
        kept.add(place)
    shown = [clause if n in kept else GAP for n, clause in enumerate(clauses) if n in kept or n - 1 in kept or not n]
    head = {key: one_line(mask(fact.row[key]), _LONGEST_HEAD) for key in ("subject", "predicate")}
    words = set(terms(" ".join(shown)))
    sources = sorted(fact.sources, key=lambda source: -len(words.intersection(terms(source.target))))
    return replace(fact, row=fact.row | head | {"object": " ".join(shown)}, sources=tuple(sources))


def parts_for(focus: Focus, budget: int, *, whole_rows: bool) -> Callable[[Fact], Fact | None]:
    """Returns `_shortened` for one slice, which asks about each fact many times while it is fitted to the budget.

    With `whole_rows`, a short fact also counts as a part when its sources and other keys take half of the budget.
    """
    found: dict[tuple[str, int], Fact | None] = {}

    def part(fact: Fact) -> Fact | None:
        if (place := (fact.route, fact.line)) not in found:
            is_bulky = whole_rows and barry_tokens(compact_json([fact.row, fact.paths])) > budget // 2
            found[place] = _shortened(fact, focus, budget) or (fact if is_bulky else None)
        return found[place]

    return part


def _scores(fact: Fact, clauses: list[str], focus: Focus) -> list[float]:
    """Scores each clause. A word that many of the clauses have says little about which one is meant."""
    shared = [focus.forms.keys() & set(terms(clause)) for clause in clauses]
    spread = Counter(term for found in shared for term in found)
    return [
        max(0, focus.closeness.get(_passage(fact, clause), 0))
        + WORD_WORTH * sum(focus.forms[term] * math.log(len(clauses) / spread[term]) for term in sorted(found))
        for clause, found in zip(clauses, shared, strict=True)
    ]
