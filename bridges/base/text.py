"""Small helpers for text that people read."""

import re
import unicodedata
from collections.abc import Callable
from datetime import datetime, tzinfo
from itertools import islice

from leadline.bridges.base.secrets import mask

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|[()][0-9A-B]|[@-Z\\-_])"
)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Removes colour codes, control characters and direction overrides, and converts line ends to Unix ones."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str, width: int) -> str:
    """Puts text on one line of at most `width` characters, so that a quote cannot pass for Leadline's own line."""
    return truncate(" ".join(plain(text).split()), width)


def truncate(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def safe_line(text: str, width: int) -> str:
    """Makes an agent's or a program's text fit to show: one bounded line, with secrets masked before it is cut."""
    return one_line(mask(text), width)


def head_and_tail(text: str, length: int) -> str:
    """Drops the middle of a text that is longer than `length`."""
    half = (length - 3) // 2
    return text if len(text) <= length else f"{text[:half]}\n…\n{text[-half:]}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def local_time(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %H:%M}"


def word_matcher(search: str) -> Callable[[str], bool]:
    """Returns a test for a text that holds every word of `search`, in any case and however its accents are stored."""
    words = _for_search(search).split()
    return lambda text: all(map(_for_search(text).__contains__, words))


def _for_search(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Returns where a quote stands in its text, though it has lost its Markdown and may have been cut short."""
    words = re.findall(r"[^\W_]+", quote.removesuffix("…"))
    places = re.finditer(r"[\W_]{1,20}".join(map(re.escape, words)) + r"[^\w\s]{0,4}", text) if words else ()

    def is_someone_elses(span: tuple[int, int]) -> bool:
        before = text[: span[0]]
        return before.rpartition("\n")[2].lstrip().startswith(">") or before.count("```") % 2 == 1

    return min((found.span() for found in islice(places, 20)), key=is_someone_elses, default=None)


def excerpt(text: str, search: str, width: int) -> str:
    """Returns one line of `text`, with secrets masked, that begins shortly before the first word of `search` in it."""
    line = " ".join(mask(text).split())
    found = re.search("|".join(map(re.escape, search.split())), line, re.I)
    start = max(0, min(found.start() - width // 4, len(line) - width)) if found else 0
    return one_line("…" * bool(start) + line[start:], width)
