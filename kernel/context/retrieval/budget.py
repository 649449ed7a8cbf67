"""Counts tokens as Barry Cache does, and fits as many items as a budget allows."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from leadline.bridges.base.files import Json, compact_json

T = TypeVar("T")

DEFAULT_BUDGET = 2000
BRIEF_BELOW = 1000
"""Under this budget a fact is shown as only its ID, its sentence and its main files, so that more fit."""
EXPAND_HINT = "--expand ID or all"
_SECOND_CHANCES = 8


def barry_tokens(output: str) -> int:
    """Counts as Barry Cache does: four characters to a token, including the newline that ends the output.

    Budgets and saved statistics are shared with that tool, so the models' `tokens_in`, which counts bytes, will not do.
    """
    return (len(output) + 4) // 4


def fit(items: Sequence[T], fits: Callable[[list[T]], bool]) -> list[T]:
    """Takes items in order for as long as they fit, and then any of the next few that are small enough."""
    # Doubling first spares rendering hundreds of items when a dozen fit.
    most = 1
    while most < len(items) and fits(list(items[:most])):
        most *= 2
    lengths = range(1, min(most, len(items)) + 1)
    count = bisect_left(lengths, True, most // 2, key=lambda length: not fits(list(items[:length])))
    kept = list(items[:count])
    for item in items[count + 1 : count + 1 + _SECOND_CHANCES]:
        if fits([*kept, item]):
            kept.append(item)
    return kept


def fraction(part: float, whole: float) -> float:
    return round(part / whole, 4) if whole else 0


@dataclass(frozen=True)
class TokenUsage:
    budget: int
    used: int
    baseline_tokens: int
    dropped_count: int

    @property
    def saved_tokens(self) -> int:
        return max(0, self.baseline_tokens - self.used)

    @property
    def overflow(self) -> int:
        return max(0, self.used - self.budget)

    def to_json(self, dropped: list[str], unknown: list[str]) -> Json:
        return {
            "budget": self.budget,
            "used": self.used,
            "baseline_tokens": self.baseline_tokens,
            "saved_pct": fraction(self.saved_tokens, self.baseline_tokens),
            "overflow": self.overflow,
            "dropped": dropped,
            "dropped_count": self.dropped_count,
            "unknown_expand": unknown,
            "expand_hint": EXPAND_HINT if self.dropped_count else "",
        }


def json_with_size(document: Callable[[int], Json]) -> str:
    """Serialises a document that states its own size. The stated size changes the length, so spaces may pad it."""
    used = barry_tokens(compact_json(document(0)))
    while barry_tokens(output := compact_json(document(used))) > used:
        used += 1
    return output.ljust(4 * used - 4)
