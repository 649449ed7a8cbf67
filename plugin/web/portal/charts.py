"""Computes the charts' geometry. X is in percent and y in pixels, so a chart stretches while its text does not."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from leadline.auditor.checks.numbers import Comparison, Quantity
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.reports.trust import ClaimTally
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError

if TYPE_CHECKING:
    from leadline.kernel.experience.store.graph import Graph, Node

_BARS_HEIGHT, _LINE_HEIGHT, _MARGIN = 96, 100, 14
_PRINTED = re.compile(r"(?:measured|observed) ([^,;]{1,60})")
_MOST_POINTS = 120
_COLUMNS = {"episodes": 0, "shadow": 1, "light": 1, "lessons": 2, "heuristics": 2, "checks": 2, "skills": 3}
_MULTIPLIERS = {"k": 3, "K": 3, "thousand": 3, "M": 6, "million": 6, "bn": 9, "billion": 9}
_COLUMN_WIDTH, _ROW_HEIGHT, NODE_WIDTH = 260, 54, 200


class Bar(NamedTuple):
    x: float
    up: float
    down: float
    unchecked: float
    label: str


@dataclass(frozen=True)
class Activity:
    """A bar chart with verified above the axis and contradicted below, so that not only colour tells them apart."""

    bars: list[Bar]
    width: float
    axis: float
    most_up: int
    most_down: int
    first_day: str
    height: int


def activity(
    days: Sequence[date],
    verified: Sequence[int],
    contradicted: Sequence[int],
    unchecked: Sequence[int] = (),
    height: int = _BARS_HEIGHT,
) -> Activity:
    """What could not be checked is stacked on what was verified, as an outline."""
    counts = list(zip(verified, contradicted, unchecked or [0] * len(days), strict=True))
    most_up, most_down = max(1, *(up + rest for up, _, rest in counts)), max(1, *contradicted)
    unit, step, names = height / (most_up + most_down), 94 / len(days), [f"{day.day} {day:%b}" for day in days]

    def tall(count: int) -> float:
        return round(max(count * unit, 2), 1) if count else 0

    bars = []
    for n, (name, (up, down, rest)) in enumerate(zip(names, counts, strict=True)):
        label = f"{name}: {up:,} verified, {down:,} contradicted" + f", {rest:,} unchecked" * bool(unchecked)
        bars.append(Bar(round(6 + n * step, 2), tall(up), tall(down), tall(rest), label))
    return Activity(bars, round(step * 0.72, 2), round(6 + most_up * unit, 1), most_up, most_down, names[0], height)


def of_claims(days: Sequence[date], tally: ClaimTally, height: int) -> Activity:
    verified, contradicted, unchecked = ([tally.by_day[day][verdict] for day in days] for verdict in Verdict)
    return activity(days, verified, contradicted, unchecked, height)


class Point(NamedTuple):
    x: float
    y: float
    value: str
    at: datetime


@dataclass(frozen=True)
class Line:
    points: list[Point]
    target: str | None
    target_y: float


def kpi_line(kpi: Json, began: datetime, updated: datetime) -> Line | None:
    """Plots a KPI's measurements or, if it has no check, the agent's own baseline and current figure."""
    check = kpi.get("check", {})
    target = kpi["target"] if _quantity(kpi["target"]) else check.get("expect")
    bound = _quantity(target)
    # A measurement is stored in the unit of its check, which the target may not share.
    expected = _quantity(check.get("expect"))
    factor = Quantity(Decimal(1), expected.unit).measured_in(bound.unit) if expected and bound else None
    series = [(datetime.fromisoformat(at["at"]), at["value"] * float(factor or 1)) for at in kpi.get("series", ())]
    figures = [] if check else [(began, _quantity(kpi["baseline"])), (updated, _quantity(kpi["current"]))]
    unit = next((one.unit for one in (bound, *(figure for _, figure in figures[::-1])) if one and one.unit), "")
    for at, figure in figures:
        if figure and (value := figure.measured_in(unit)) is not None:
            series.append((at, float(value)))
    if not (series := series[-_MOST_POINTS:]):
        return None
    values = [value for _, value in series] + ([float(bound.number)] if bound else [])
    low, span, start = min(values), max(values) - min(values), series[0][0]
    if not math.isfinite(span):
        return None
    length = (series[-1][0] - start).total_seconds()

    def y(value: float) -> float:
        return round(_MARGIN + _LINE_HEIGHT * (1 - (value - low) / span if span else 0.5), 1)

    def x(n: int, at: datetime) -> float:
        if length > 0:
            return round(2 + 96 * (at - start).total_seconds() / length, 2)
        return round(2 + 96 * n / (len(series) - 1), 2) if series[1:] else 50

    points = [Point(x(n, at), y(value), f"{value:,.10g} {unit}".strip(), at) for n, (at, value) in enumerate(series)]
    return Line(points, target if bound else None, y(values[-1]))


def kpi_standing(kpi: Json) -> tuple[str, str]:
    """Returns a tone and words for how a KPI stands against its own target, which its check may not share."""
    if not (check := kpi.get("check")):
        return "", "the agent's figure"
    if not kpi.get("series"):
        return "", "not measured"
    if check["verdict"] == "unverified" and not check["detail"].startswith("measured "):
        return "warning", "its check no longer measures"
    is_met = {"verified": True, "contradicted": False}.get(check["verdict"])
    if kpi["target"]:
        try:
            target = Comparison.parse(kpi["target"])
        except LeadlineError:
            return "", "measured"
        printed = _PRINTED.search(check["detail"])
        number = value.measured_in(target.bound.unit) if printed and (value := _quantity(printed[1])) else None
        is_met = None if number is None else target.holds(number)
    return {True: ("done", "measured, on target"), False: ("failed", "measured, off target"), None: ("", "measured")}[
        is_met
    ]


def _quantity(text: str | None) -> Quantity | None:
    for spelling in (text, f"= {text}") if text else ():
        try:
            found = Comparison.parse(spelling).bound
        except LeadlineError:
            continue
        power = _MULTIPLIERS.get(found.unit)
        return Quantity(found.number.scaleb(power)) if power else found
    return None


@dataclass(frozen=True)
class Diagram:
    nodes: list[tuple["Node", int, int]]
    curves: list[tuple[str, str]]
    """Each link's SVG path and its words."""
    width: int
    height: int


def diagram(graph: "Graph") -> Diagram:
    """Lays the graph out in columns, in the order of learning. A node is level with its source if there is room."""
    places: dict[str, tuple[int, int]] = {}
    newest = {link.source: -n for n, link in reversed(list(enumerate(graph.links)))}
    for column in range(4):
        nodes = [node.id for node in graph.nodes if _COLUMNS[node.kind] == column]
        wished = {
            name: min((places[k.source][1] for k in graph.links if k.target == name and k.source in places), default=0)
            for name in nodes
        }
        y = 30 - _ROW_HEIGHT
        for name in sorted(nodes, key=lambda name: (wished[name], newest.get(name, 0))):
            places[name] = column * _COLUMN_WIDTH + 1, (y := max(y + _ROW_HEIGHT, wished[name]))
    curves = []
    for link in graph.links:
        (x1, y1), (x2, y2) = sorted((places[link.source], places[link.target]))
        path = f"M{x1 + NODE_WIDTH} {y1 + 21}C{x1 + NODE_WIDTH + 40} {y1 + 21} {x2 - 40} {y2 + 21} {x2} {y2 + 21}"
        curves.append((path, f"{link.source} {link.relation} {link.target}"))
    height = max((y for _, y in places.values()), default=0) + _ROW_HEIGHT
    width = 3 * _COLUMN_WIDTH + NODE_WIDTH + 2
    return Diagram([(node, *places[node.id]) for node in graph.nodes], curves, width, height)
