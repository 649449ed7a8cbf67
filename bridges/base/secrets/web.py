"""Finds secrets by their place in a URL or an HTTP header."""

import re
from collections.abc import Iterator

from leadline.bridges.base.secrets.values import WEAK_PASSWORDS, Span, is_literal, is_random, is_words

# The password runs to the last @ before the host, since people leave an @ in it unescaped.
_LOGIN = re.compile(r"""://[^\s/:"'<>]{0,200}:(?!\d{1,5}(?:[/?#]|$))([^\s"'<>]{1,300})@(?=[\w.\[$-]{1,200}+(?!@))""")
_GO_LOGIN = re.compile(r"\w:([^\s:\"']{1,200})@(?:tcp|unix)\(")
_TOKEN_AS_USER = re.compile(r"://([\w.~%+=-]{12,300})(?::(?:x-oauth-basic)?)?@")
_HOOK_HINTS = ("hook", "/trigger/", "hc-ping", "/services/t", "/reset", "-reset/", "/magic")
_HOOK = re.compile(rf"""://[^\s"'<>]{{0,100}}?(?:{"|".join(_HOOK_HINTS)})[^\s"'<>?#)\]]{{0,400}}""", re.I)
_SEGMENT = re.compile(r"(?<=/)[\w@-]{16,300}")
_IN_QUERY = re.compile(
    r"[?&](?:key|sig|signature|x-(?:amz|goog)-signature|code|appid|jwt|sid)=([^\s&\"'#<>)]{8,2000})", re.I
)
_CREDENTIALS = re.compile(
    r"""(?:\bbearer|authorization\\?["']?\]?\s{0,3}(?:[:=]|(?<=["']),)\s{0,3}f?\\?["']?(?:[a-z-]{3,16}(?= ))?)"""
    r"""\s{0,3}([\w.~+/=:|-]{6,4000}+)(?![(\[]|(?<==)"\w)""",
    re.I,
)
_COOKIES = re.compile(
    r"""cookie\\?["']?(?:\s{0,3}:\s{0,3}|\s{1,3}|=)\\?["']?((?:[\w.-]{1,80}=[^\s;"'\\]{0,4000}+;? ?){1,40})""", re.I
)
_COOKIE = re.compile(r"(?!(?:path|domain|expires|max-age|samesite)=)(?<![\w.-])[\w.-]{1,80}=([^\s;]{6,4000})", re.I)


def find(text: str, lowered: str) -> Iterator[Span]:
    if "@" in text:
        logins = (*_LOGIN.finditer(text), *_GO_LOGIN.finditer(text))
        yield from (login.span(1) for login in logins if is_literal(login[1]) or login[1] in WEAK_PASSWORDS)
        yield from (user.span(1) for user in _TOKEN_AS_USER.finditer(text) if not is_words(user[1]))
    if "://" in text and any(hint in lowered for hint in _HOOK_HINTS):
        for hook in _HOOK.finditer(text):
            yield from (part.span() for part in _SEGMENT.finditer(text, *hook.span()) if _is_hook_key(part[0]))
    if "=" in text and ("?" in text or "&" in text):
        yield from _made_up(_IN_QUERY.finditer(text))
    if "bearer" in lowered or "authorization" in lowered:
        yield from _made_up(_CREDENTIALS.finditer(text))
    if "cookie" in lowered:
        for header in _COOKIES.finditer(text):
            yield from _made_up(_COOKIE.finditer(text, *header.span(1)))


def _is_hook_key(part: str) -> bool:
    return is_random(part) or (part.isalnum() and not part.isdigit() and len(part) >= 20)


def _made_up(matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    for found in matches:
        value = found[1].rstrip(".:")
        if is_literal(value) and (not is_words(value) or (value.isalpha() and len(value) >= 20)):
            yield found.start(1), found.start(1) + len(value)
