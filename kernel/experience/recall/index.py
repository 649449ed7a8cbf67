"""Finds the records that share enough words with a task."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from leadline.auditor.records.circles import OPERATORS, Sight
from leadline.kernel.experience.records import ExperienceRecord, Failure, Heuristic, Lesson, Note, Skill, Success
from leadline.kernel.experience.store.likeness import topic

RECALLED_KINDS: tuple[type[ExperienceRecord], ...] = (Note, Lesson, Skill, Heuristic, Failure, Success)
_DETAIL_WORTH = 0.5
# The share of the task's words, or of the record's, that must match: more is asked of a single word.
_SEVERAL_WORDS_COVER, _ONE_WORD_COVERS = 0.3, 0.5
_CANDIDATES = 300
_UNKNOWN_CHAT = "unknown"


@dataclass(frozen=True, slots=True)
class IndexEntry:
    record: ExperienceRecord
    cue: str
    """The text that describes the situation to which the record applies."""
    cue_terms: frozenset[str]
    detail_terms: frozenset[str]
    weight: float
    circle: str


def entry_for(record: ExperienceRecord, *, quotes_a_chat: bool = False) -> IndexEntry | None:
    """Returns None for a record that is never recalled: retired, quarantined, or a failure that was resolved."""
    match record:
        case Lesson(retired=False):
            cue, detail = " ".join([record.goal, *record.other_goals]), f"{record.tried} {record.observed}"
            weight = 1.2 * math.sqrt(record.weight)
        case Heuristic(retired=False):
            cue, detail, weight = " ".join(record.keywords), "", math.sqrt(record.weight)
        case Failure(worked_through=None):
            cue, detail, weight = record.goal, f"{record.tried} {record.observed}", 1.0
        case Skill(state="trusted"):
            cue, detail, weight = record.goal, "", 1.1
        case Note():
            cue, detail = f"{record.text} {record.context}".strip(), ""
            weight = 1.3 if record.author == "operator" else 0.8
        case Success():
            cue, detail, weight = record.goal, "", 0.8
        case _:
            return None
    circle = record.circle or (_UNKNOWN_CHAT if quotes_a_chat else OPERATORS)
    return IndexEntry(record, cue, topic(cue), topic(detail) - topic(cue), weight, circle)


class RecallIndex:
    def __init__(self, entries: Iterable[IndexEntry]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.record.at)
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, entry in enumerate(self.entries):
            for term in entry.cue_terms | entry.detail_terms:
                self._positions[term].append(position)

    def search(self, text: str, sight: Sight = None) -> list[tuple[float, IndexEntry]]:
        """Returns the matches, the best first. In a tie the newer comes first."""
        asked = topic(text)
        rarity = {term: self._rarity(term) for term in asked if term in self._positions}
        shared: Counter[int] = Counter()
        for term in rarity:
            positions = self._positions[term]
            shared.update(positions if sight is None else (at for at in positions if self.entries[at].circle in sight))
        candidates = heapq.nlargest(_CANDIDATES, zip(shared.values(), shared.keys(), strict=True))
        scored = [(self._score(self.entries[position], asked, rarity), position) for _, position in candidates]
        return [(score, self.entries[position]) for score, position in sorted(scored, reverse=True) if score]

    def _rarity(self, term: str) -> float:
        """Returns BM25's inverse document frequency, with a floor so that a small store still ranks by shared words."""
        positions = len(self._positions[term])
        return 1 + math.log(1 + (len(self.entries) - positions + 0.5) / (positions + 0.5))

    def _score(self, entry: IndexEntry, asked: frozenset[str], rarity: dict[str, float]) -> float:
        in_cue, in_detail = entry.cue_terms & asked, entry.detail_terms & asked
        matched = len(in_cue) + _DETAIL_WORTH * len(in_detail)
        cover = matched / max(1, min(len(asked), len(entry.cue_terms)))
        if cover < (_SEVERAL_WORDS_COVER if matched >= 1.5 else _ONE_WORD_COVERS):
            return 0
        worth = sum(rarity[term] for term in in_cue) + _DETAIL_WORTH * sum(rarity[term] for term in in_detail)
        return entry.weight * worth / math.pow(len(entry.cue_terms) + 4, 0.3)
