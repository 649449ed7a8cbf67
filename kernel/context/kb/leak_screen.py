"""Finds private text that must not be shared. Patterns cannot find names, so a person must still read each lesson."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from leadline.bridges.base.secrets import mask

_FOLDERS = "src|app|apps|lib|packages|internal|docs|tests?"
_PATTERNS = {
    "an email address": re.compile(r"[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}\b"),
    "a URL": re.compile(
        r"\b(?:[a-z][a-z0-9+]{1,15}://(?!(?:www\.)?example\.com(?![\w@:-]|\.\w))|www\.(?!example\.com\b))\S+", re.I
    ),
    "a secret": re.compile(r"(?<![A-Za-z0-9])(?:sk-|ghp_|AKIA|cqa\.v1\.)[\w.-]{4,}"),
    "a path in the project": re.compile(rf"(?<![\w-])(?:{_FOLDERS})[/\\][\w.@\[-]\S*", re.I),
    "a path on this machine": re.compile(r"(?<![\w.])(?:/(?:home|Users|root|srv|mnt|Volumes)/|[A-Za-z]:\\)\S+"),
    "an IP address": re.compile(r"(?<![\w.])(?!127\.0\.0\.1\b|0\.0\.0\.0\b)(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?!\.?\w)"),
    "an internal host name": re.compile(
        r"(?<![\w.-])(?:[\w-]{1,63}\.){1,6}(?:internal|corp|lan|intranet)(?![\w-]|\.\w)", re.I
    ),
}


def _normalise(text: str) -> str:
    """Converts wide letters and removes invisible characters, which would hide text from patterns but not readers."""
    return "".join(letter for letter in unicodedata.normalize("NFKC", text) if unicodedata.category(letter) != "Cf")


def find_leaks(value: Any, field: str = "") -> Iterator[str]:
    """Yields what kind of private thing each string in `value` holds, without repeating the text itself."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from find_leaks(inner, f"{field}.{key}" if field else key)
    elif isinstance(value, list):
        for inner in value:
            yield from find_leaks(inner, field)
    elif isinstance(value, str):
        text = _normalise(value)
        found = [name for name, pattern in _PATTERNS.items() if pattern.search(text)]
        found += ["a secret"] if mask(text) != text else []
        yield from (f"{field} holds {name}" for name in dict.fromkeys(found))


def scrub(text: str) -> str:
    """Replaces each private thing with words that say what kind of thing it was."""
    text = mask(_normalise(text))
    for name, pattern in _PATTERNS.items():
        text = pattern.sub(f"[{name}]", text)
    return text
