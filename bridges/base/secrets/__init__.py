"""Masks secrets before they are stored, logged, sent or shown."""

import logging
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from leadline.bridges.base.secrets import commands, labelled, tokens, web
from leadline.bridges.base.secrets.values import Span

MASK = "[secret]"
_SHORTEST_SECRET = 8
_LONGEST_CACHED = 500
_known: set[str] = set()


def remember(secret: str | None) -> None:
    """Registers a value that `mask` hides from now on, whatever its shape."""
    if secret and len(secret) >= _SHORTEST_SECRET:
        _known.add(secret)


def mask(text: str) -> str:
    for secret in tuple(_known):
        text = text.replace(secret, MASK)
    if len(text) < _SHORTEST_SECRET:
        return text
    return _masked_line(text) if len(text) <= _LONGEST_CACHED else _masked(text)


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


def _spans(text: str) -> list[Span]:
    """Returns where the secrets are, in order, with those that touch joined."""
    lowered = text.lower()
    joined: list[Span] = []
    for start, end in sorted(span for form in (tokens, web, labelled, commands) for span in form.find(text, lowered)):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif not text.startswith(MASK[:-1], start):
            joined.append((start, end))
    return joined


def _masked(text: str) -> str:
    pieces, at = [], 0
    for start, end in _spans(text):
        pieces += [text[at:start], MASK]
        at = end
    return "".join(pieces) + text[at:]


_masked_line = lru_cache(maxsize=4096)(_masked)


def mask_all(value: Any, spared: Collection[str] = ()) -> Any:
    """Masks every string in a JSON value, but for what lies under the keys `spared`."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: inner if key in spared else _mask_field(key, inner, spared) for key, inner in value.items()}
    return [mask_all(inner, spared) for inner in value] if isinstance(value, list) else value


def _mask_field(key: object, value: Any, spared: Collection[str]) -> Any:
    is_named = isinstance(value, str) and isinstance(key, str) and labelled.is_secret_field(key, value)
    return MASK if is_named else mask_all(value, spared)


class MaskingFormatter(logging.Formatter):
    """Masks the finished line, so tracebacks and other libraries' messages are covered too."""

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))
