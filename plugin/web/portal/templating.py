"""Renders templates. Whatever they print is escaped, has its secrets masked and its control characters removed."""

import re
import secrets
from datetime import datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from leadline import __version__
from leadline.auditor.incidents import wording
from leadline.auditor.records.host_names import with_host
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, plain, safe_line
from leadline.plugin.chat.claims import ending
from leadline.plugin.operations import declarations, queries
from leadline.plugin.web.portal import as_shown
from leadline.plugin.web.portal.marked_reply import standing_of
from leadline.plugin.web.portal.site import Site

_STAMP = re.compile(r"\b\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|\+00:00)")
_TONES = {
    "good": "verified confirmed done kept proven approved trusted progress success fixed resolved",
    "bad": "contradicted critical failing failed broken repeated rejected missing conflict challenged",
    "warn": "warning attention waiting blocked churn overdue unchecked quarantined partial corrected drifted",
    "info": "running request",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()}
_TONE_OF |= dict.fromkeys(("in doubt", "to look at", "superseded"), "warn")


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


@pass_context
def _local_times(context: Context, text: object) -> object:
    """Rewrites the UTC timestamps in Leadline's own sentences in the operator's zone."""

    def there(found: re.Match[str]) -> str:
        try:
            moment = datetime.fromisoformat(found[0]).astimezone(context["site"].zone)
        except (ValueError, OverflowError):
            return found[0]
        return f"{moment.day} {moment:%b %Y, %H:%M}"

    return _STAMP.sub(there, text) if type(text) is str else text


def _markdown(text: str) -> Markup:
    from leadline.plugin.web.portal.safe_markdown import as_html

    return as_html(text)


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
    environment.globals |= {
        "version": __version__,
        "STANDINGS": queries.STANDINGS,
        "EFFECTS": declarations.EFFECTS,
        "effect_for": declarations.effect_for,
        "ending": ending,
        "standing_of": standing_of,
        "once": lambda: secrets.token_hex(8),
        "seen": as_shown.digest_of,
    }
    environment.filters |= {
        "when": _when,
        "with_host": with_host,
        "short": lambda text, width: safe_line(text or "", width),
        "markdown": _markdown,
        "local_times": _local_times,
        "who": lambda actor: re.sub("^operator (?=.)", "", actor or ""),
        "sentence": lambda text: text[:1].upper() + text[1:],
        "counted": counted,
        "number": lambda number: f"{number:,}",
        "tone": lambda word: _TONE_OF.get(word, "plain"),
        "finding": lambda code: (title := wording.title(code))[:1].upper() + title[1:],
    }
    environment.tests |= {
        "holding": lambda items, item: item in items,
        "web_address": lambda text: bool(re.fullmatch(r"(?i)https?://[!-~]+", text)) and mask(text) == text,
    }
    return environment
