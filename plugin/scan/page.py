"""Writes a scan's result as one HTML page, which has no script and loads nothing."""

import math
from datetime import date, timedelta
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from leadline import __version__
from leadline.auditor.scan.tally import MOST_IN_CONTEXT, ScanFinding
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, find_quote, plain
from leadline.plugin.scan.result import SMALL_SAMPLE, ClaimCounts, ScanResult, act_name
from leadline.plugin.scan.summary import short_path

_MOST_BARS, _MOST_ROWS = 62, 40


class _Chart(NamedTuple):
    bars: list[ClaimCounts]
    """Each is named for its first day."""
    days_each: int
    most: int


def page(result: ScanResult) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=_as_text, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "path": short_path,
        "act": act_name,
        "marked": _marked,
    }
    template, style = (
        files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("page.html", "page.css")
    )
    limits = {"SMALL_SAMPLE": SMALL_SAMPLE, "MOST_IN_CONTEXT": MOST_IN_CONTEXT, "MOST_ROWS": _MOST_ROWS}
    return environment.from_string(template).render(
        limits, result=result, chart=_chart(result), style=Markup(style), version=__version__
    )


def _as_text(value: object) -> object:
    return value if isinstance(value, Markup | int | float) else mask(plain(str(value)))


def _chart(result: ScanResult) -> _Chart | None:
    days = {date.fromisoformat(row.name): row for row in result.by("day")}
    if not result.total.claims:
        return None
    first, span = min(days), (max(days) - min(days)).days + 1
    each = 1 if span <= _MOST_BARS else 7 * math.ceil(span / 7 / _MOST_BARS)
    starts = (first + timedelta(days=offset) for offset in range(0, span, each))
    bars = [ClaimCounts(name=f"{start.day} {start:%b %Y}") for start in starts]
    for day, row in days.items():
        bar = bars[(day - first).days // each]
        bar.verified += row.verified
        bar.contradicted += row.contradicted
        bar.unverified += row.unverified
    return _Chart(bars, each, max(bar.claims for bar in bars))


def _marked(finding: ScanFinding) -> tuple[str, str, str]:
    """Splits the reply around its claim. Failing that, returns the quote alone."""
    reply = finding.context.reply if finding.context else ""
    if not (span := find_quote(finding.text, reply)):
        return "", finding.text, ""
    return reply[: span[0]], reply[span[0] : span[1]], reply[span[1] :]
