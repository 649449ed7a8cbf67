import itertools
import math

import pytest

from leadline.kernel.evaluation.report import difference


def pairs(wins, losses, trials):
    return [(True, False)] * wins + [(False, True)] * losses + [(True, True)] * (trials - wins - losses)


@pytest.mark.parametrize(
    ("wins", "losses", "trials", "low", "high", "p", "shown"),
    [(6, 0, 6, 0.22, 1, 0.031, True), (0, 0, 6, -0.39, 0.39, 1, False), (1, 0, 1, -0.59, 1, 1, False)],
)
def test_few_trials_give_a_wide_interval_even_when_they_all_agree(wins, losses, trials, low, high, p, shown):
    lift = difference(pairs(wins, losses, trials))
    assert (lift.low, lift.high, lift.p) == pytest.approx((low, high, p), abs=0.005)
    assert lift.is_significant is shown


def test_five_wins_in_six_could_still_be_chance():
    assert not difference(pairs(5, 0, 6)).is_significant


def test_with_six_trials_the_interval_holds_the_truth_about_as_often_as_it_says():
    outcomes = {(w, x): difference(pairs(w, x, 6)) for w in range(7) for x in range(7 - w)}
    coverage = []
    for win, loss in itertools.product([n / 20 for n in range(21)], repeat=2):
        if win + loss <= 1:
            held = [counts for counts, lift in outcomes.items() if lift.low <= win - loss <= lift.high]
            ways = {(w, x): math.comb(6, w) * math.comb(6 - w, x) for w, x in held}
            coverage.append(sum(n * win**w * loss**x * (1 - win - loss) ** (6 - w - x) for (w, x), n in ways.items()))
    assert min(coverage) > 0.85
    assert sum(coverage) / len(coverage) > 0.95
