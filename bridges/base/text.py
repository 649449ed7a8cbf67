"""Small helpers for text that people read."""

import re
from datetime import datetime, tzinfo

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
