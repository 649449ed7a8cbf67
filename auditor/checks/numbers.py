"""Reads a measurement, and the comparison that it must meet."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line

_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,9}(?:\.\d{1,40})?|\d{1,40}(?:\.\d{1,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
_QUANTITY = rf"(?P<number>[-+]?{_DIGITS})[ \t]{{0,8}}(?P<unit>%|[A-Za-zµ]{{1,16}}(?:/[A-Za-z]{{1,8}})?)?"
_COMPARISON = re.compile(rf"(?P<sign><=|>=|==|!=|[<>=≤≥≠]) *{_QUANTITY}")
_READING = re.compile(rf"(?P<label>[A-Za-z][\w .()/-]{{0,60}}[:=][ \t]{{0,40}})?{_QUANTITY}")
_GROUPED_OR_FRACTION = re.compile(r"[-+]?\d{1,3},\d{3}")
_STATUS_WORD = re.compile(r"OK|(?!Bytes|Seconds)[A-Z][a-z]{3,}")
_TROUBLE = re.compile(
    r"\b(?:error|failed|failure|fatal|exception|traceback|cannot|can't|no such|not found|denied|invalid|unable)\b", re.I
)
_SIGNS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt, "<=": operator.le, "≤": operator.le, ">": operator.gt, ">=": operator.ge, "≥": operator.ge,
    "==": operator.eq, "=": operator.eq, "!=": operator.ne, "≠": operator.ne,
}  # fmt: skip
_SCALES = (
    {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "min": 60 * 10**9, "h": 3600 * 10**9}
    | dict.fromkeys(("s", "sec", "seconds"), 10**9),
    {"b": 1, "bytes": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30},
)
_MULTIPLIERS = ("k", "m", "g", "t", "thousand", "million", "billion")


@dataclass(frozen=True)
class Quantity:
    number: Decimal
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.number}{'' if self.unit == '%' else ' '}{self.unit}".strip()

    def measured_in(self, unit: str) -> Decimal | None:
        """Converts to `unit`, or returns None if the units do not go together. A missing unit is taken as the other."""
        own, other = self.unit.lower(), unit.lower()
        if own == other or not own or (not other and own not in _MULTIPLIERS):
            return self.number
        return next((self.number * s[own] / s[other] for s in _SCALES if own in s and other in s), None)


@dataclass(frozen=True)
class Comparison:
    sign: str
    bound: Quantity

    @classmethod
    def parse(cls, text: str) -> "Comparison":
        if not (match := _COMPARISON.fullmatch(" ".join(text.replace("−", "-").split()))):
            raise LeadlineError(
                f'a metric\'s `expect` is a comparison, such as "< 200" or ">= 95%", not "{one_line(text, 60)}"'
            )
        return cls(match["sign"], _quantity(match))

    def __str__(self) -> str:
        return f"{self.sign} {self.bound}"

    def holds(self, number: Decimal) -> bool:
        return _SIGNS[self.sign](number, self.bound.number)


def _quantity(match: re.Match[str]) -> Quantity:
    return Quantity(Decimal(match["number"].replace(",", "")), match["unit"] or "")


def read_quantity(output: str, operands: set[str]) -> Quantity | None:
    """Returns the one number in `output`: alone on the last line, or with a label on the only line.

    It may be followed by one of the command's `operands`, as `wc` and `du` print it.
    """
    lines = [line.strip() for line in output.replace("\ufeff", "").replace("−", "-").splitlines() if line.strip()]
    if not lines or any(_TROUBLE.search(line) for line in lines[:-1]) or any(map(_READING.fullmatch, lines[:-1])):
        return None
    first, *rest = lines[-1].split(None, 1)
    match = _READING.fullmatch(first if rest and rest[0] in operands else lines[-1])
    if not match or (match["label"] and (len(lines) > 1 or _TROUBLE.fullmatch(match["label"].strip(":= \t")))):
        return None
    if _GROUPED_OR_FRACTION.fullmatch(match["number"]) or _STATUS_WORD.fullmatch(match["unit"] or ""):
        return None
    quantity = _quantity(match)
    return quantity if math.isfinite(float(quantity.number)) else None
