"""Compares the arms, with intervals that hold up when trials are few, and renders the results as JSON or a table."""

import math
from collections.abc import Sequence

from leadline.bridges.base.document import Document, Json
from leadline.kernel.evaluation.arms import ARMS, FRESH, NO_KERNEL, NOTES, TEST, ArmResult
from leadline.kernel.evaluation.transfer import Results, arm_name

_Z, _GRID = 1.959964, 1000
SCHEMA_VERSION = 1
_COMPARISONS = {
    "transfer_success_lift": (TEST, FRESH),
    "kernelLift": (FRESH, NO_KERNEL),
    "liftOverNotes": (TEST, NOTES),
}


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


def recall_helped(trial: dict[str, ArmResult]) -> bool:
    """Returns whether only the arm with experience passed, using a recalled marker that the fresh arm never used."""
    test, fresh = trial[TEST], trial[FRESH]
    carried = set(test.markers_recalled) & set(test.markers_used) - set(fresh.markers_used)
    return test.passed and not fresh.passed and bool(carried)


def _compare(results: Results, ours: str, theirs: str) -> Difference:
    return difference([(trial[ours].passed, trial[theirs].passed) for trial in results.trials.values()])


def _lifts(results: Results, retest_hours: Sequence[float]) -> dict[str, Difference]:
    spaced = {arm_name("transfer_success_lift", h): (arm_name(TEST, h), arm_name(FRESH, h)) for h in retest_hours}
    return {name: _compare(results, *arms) for name, arms in (_COMPARISONS | spaced).items()}


def to_json(results: Results, retest_hours: Sequence[float]) -> Json:
    trials, lifts = results.trials, _lifts(results, retest_hours)
    first, last = (lifts[arm_name("transfer_success_lift", hours)] for hours in (0, max(retest_hours, default=0)))
    return {
        "schemaVersion": SCHEMA_VERSION,
        "model": results.model,
        "pairedTrials": len(trials),
        **{name: lifts[name].value for name in _COMPARISONS},
        "recall_helped": sum(map(recall_helped, trials.values())) / len(trials),
        "forgetting": first.value - last.value if retest_hours else None,
        "intervals": {name: lift.to_json() | {"shown": lift.is_significant} for name, lift in lifts.items()},
        "passed": {arm: sum(trial[arm].passed for trial in trials.values()) for arm in ARMS},
        "trials": [
            {"case": name, "recall_helped": recall_helped(trial), "arms": {a: r.to_json() for a, r in trial.items()}}
            for name, trial in trials.items()
        ],
    }


def table(results: Results, retest_hours: Sequence[float]) -> str:
    trials = results.trials
    rows = [["case", *ARMS, "recall_helped"]]
    for name, trial in trials.items():
        marks = ["pass" if trial[arm].passed else "fail" for arm in ARMS]
        rows.append([name, *marks, "yes" if recall_helped(trial) else "no"])
    counts = [*(sum(t[arm].passed for t in trials.values()) for arm in ARMS), sum(map(recall_helped, trials.values()))]
    rows.append(["all", *(f"{count}/{len(trials)}" for count in counts)])
    lifts = [["", "lift", "95% interval", "won", "lost", "p", ""]]
    for name, lift in _lifts(results, retest_hours).items():
        numbers = [f"{lift.value:+.2f}", f"{lift.low:+.2f} to {lift.high:+.2f}", str(lift.wins), str(lift.losses)]
        lifts.append([name, *numbers, f"{lift.p:.3f}", "" if lift.is_significant else "could be chance"])
    return f"Model: {results.model}\n\n{_align(rows)}\n\n{_align(lifts)}"


def _align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
