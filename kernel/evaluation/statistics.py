"""Compares two arms on the same trials, with an interval that holds up when trials are few."""

import math
from collections.abc import Sequence

from leadline.bridges.base.document import Document

_Z, _GRID = 1.959964, 1000


class Difference(Document):
    value: float
    low: float
    high: float
    """A 95% interval, by Tango's score method for paired proportions."""
    trials: int
    wins: int
    losses: int
    p: float
    """The exact two-sided sign test."""

    @property
    def is_significant(self) -> bool:
        return self.p < 0.05 and (self.low > 0 or self.high < 0)


def difference(pairs: Sequence[tuple[bool, bool]]) -> Difference:
    """Returns the pass rate of the first of each pair, less that of the second."""
    trials = len(pairs)
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    value = (wins - losses) / trials
    grid = (step / _GRID for step in range(-_GRID, _GRID + 1))
    plausible = [value, *(guess for guess in grid if _is_plausible(guess, wins, losses, trials))]
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    low, high, p = min(plausible), max(plausible), min(1, 2 * tail)
    return Difference(value=value, low=low, high=high, trials=trials, wins=wins, losses=losses, p=p)


def _is_plausible(guess: float, wins: int, losses: int, trials: int) -> bool:
    # The likeliest chance of a loss, if the true difference were `guess`, is the root of a quadratic.
    linear = (2 * trials - wins + losses) * guess - wins - losses
    loss = (math.sqrt(max(0, linear**2 + 8 * trials * losses * guess * (1 - guess))) - linear) / (4 * trials)
    variance = trials * (2 * loss + guess * (1 - guess))
    return (wins - losses - trials * guess) ** 2 <= _Z**2 * variance
