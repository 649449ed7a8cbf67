"""Masks secrets in logs, reports, alerts and prompts."""

import logging
import re
from typing import Any

MASK = "[secret]"
_SHORTEST_SECRET = 8
_known: set[str] = set()

# Every repeat is bounded, so no input makes these slow.
_TOKENS = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\w\s+/=:,\\]{0,8000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
    r"|(?<![0-9])[0-9]{6,12}(?::|%3A)[\w-]{30,60}"
    r"|\b(?:sk-(?=[\w-]{0,200}[0-9])[\w-]{20,200}|[sr]k_(?:live|test)_\w{16,200}|gh[pousr]_\w{20,200}|github_pat_\w{20,200}"
    r"|glpat-[\w-]{20,100}|xox[abeprs]-[\w-]{10,200}|(?:AKIA|ASIA)[0-9A-Z]{16}\b|AIza[\w-]{35}|(?:gsk|hf|npm)_[A-Za-z0-9]{30,100}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,4000}\.[\w-]{8,2000})"
)
_NAME = r"(?:passw(?:or)?d|secret|token|api[_-]?key|(?:access|private|secret)[_-]?key|credentials?)"
_LABELLED = (
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/@]{1,300}(?=@)"),
    re.compile(
        r"(\b(?:bearer|authorization:\s{0,3}(?:basic|token))\s{1,3})(?=[\w.~+/=-]{0,200}[0-9=])[\w.~+/=-]{8,2000}", re.I
    ),
    re.compile(rf"((?:{_NAME}|[?&](?:key|sig|signature))=[\"']?)(?![$\[])[^\s\"'&;,()]{{6,500}}", re.I),
    re.compile(rf"({_NAME}[\"']?\s{{0,3}}[:=]\s{{0,3}}[\"']?)(?=[\w.~+/=-]{{0,100}}[0-9])[\w.~+/=-]{{10,500}}", re.I),
    re.compile(rf"(--{_NAME}\s{{1,3}}[\"']?)(?![$\[-])[^\s\"']{{6,500}}", re.I),
)
_HINTS = ("://", "bearer", "authoriz", "passw", "secret", "token", "key", "credential", "sig")


def remember(secret: str | None) -> None:
    """Registers a value that `mask` hides from now on, whatever its shape."""
    if secret and len(secret) >= _SHORTEST_SECRET:
        _known.add(secret)


def mask(text: str) -> str:
    for secret in tuple(_known):
        text = text.replace(secret, MASK)
    text = _TOKENS.sub(MASK, text)
    lowered = text.lower()
    if any(hint in lowered for hint in _HINTS):
        for pattern in _LABELLED:
            text = pattern.sub(rf"\1{MASK}", text)
    return text


def mask_all(value: Any) -> Any:
    """Masks every string in a JSON value."""
    if isinstance(value, str):
        return mask(value) if len(value) >= _SHORTEST_SECRET else value
    if isinstance(value, dict):
        return {key: mask_all(inner) for key, inner in value.items()}
    return [mask_all(inner) for inner in value] if isinstance(value, list) else value


class MaskingFormatter(logging.Formatter):
    """Masks the finished line, so tracebacks and other libraries' messages are covered too."""

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record))
