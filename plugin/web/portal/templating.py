"""Renders templates. Whatever they print is escaped, has its secrets masked and its control characters removed."""

import re
from datetime import datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from leadline import __version__
from leadline.auditor.incidents import wording
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, plain, safe_line
from leadline.plugin.operations import queries
from leadline.plugin.web.portal.site import Site

_TONES = {
    "good": "verified confirmed done kept proven approved trusted progress success fixed resolved",
    "bad": "contradicted critical failing failed broken repeated rejected missing conflict challenged",
    "warn": "warning attention waiting blocked churn woken quarantined partial corrected drifted",
    "info": "running request",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}


def render(template: str, site: Site, /, *, is_admitted: bool, **values: object) -> str:
    shared = {"site": site, "waiting": _waiting(site) if is_admitted else 0}
    return _environment().get_template(f"{template}.html").render(shared | values)


def _waiting(site: Site) -> int:
    try:
        return site.queries.count_waiting() if site.has_home else 0
    except LeadlineError:
        return 0  # The page that says why the ledger cannot be read has the same frame.


@pass_context
def _as_text(context: Context, value: object) -> object:
    if isinstance(value, Markup | int | float):
        return value
    text = mask(plain("" if value is None else str(value)))
    return text.replace(str(demo), "~") if (demo := context["site"].demo) else text


@pass_context
def _when(context: Context, moment: datetime | str, style: str = "ago") -> Markup:
    site: Site = context["site"]
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    there, age = moment.astimezone(site.zone), site.now() - moment
    relative = f"in {duration(-age)}" if age.total_seconds() < -1 else f"{duration(abs(age))} ago"
    relative = "just now" if relative.endswith(" s ago") else relative
    text = f"{there.day} {there:%b %H:%M}" if style == "date" else relative
    exact, title = there.isoformat(timespec="seconds"), f"{there:%a %d %b %Y, %H:%M %Z}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(exact, title, text)


def _sections(markdown: str) -> list[tuple[str, str]]:
    pieces = ["", *re.split(r"(?m)^#{1,6} +(.+)$", mask(markdown))]
    return [(heading, body.strip()) for heading, body in zip(pieces[::2], pieces[1::2], strict=True)]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"version": __version__, "STANDINGS": queries.STANDINGS}
    environment.filters |= {
        "when": _when,
        "short": lambda text, width: safe_line(text or "", width),
        "sections": _sections,
        "counted": counted,
        "number": lambda number: f"{number:,}",
        "tone": lambda word: _TONE_OF.get(word, "plain"),
        "finding": lambda code: (title := wording.title(code))[:1].upper() + title[1:],
    }
    return environment
