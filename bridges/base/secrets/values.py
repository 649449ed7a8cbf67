"""Tells a secret's value from what else stands in its place: a variable, a placeholder, a type or a plain word."""

import re

Span = tuple[int, int]

# Every repeat in this package is bounded, so that no input makes masking slow.
SHELL_WORD = r"""(?:'[^'\n]{0,300}'|"(?:[^"\\\n]|\\.){0,300}"|\\[^\nn"]|[^\s'"\\;|<>()`]){1,300}+"""
"""One argument as the shell reads it, with its quotes and escapes."""
WEAK_PASSWORDS = ("password", "secret", "pass")
"""Elsewhere these are placeholders, but in a place that can hold only a password they may be one."""

_PLACEHOLDER = re.compile(
    r"\$[{(]|\$(?:[A-Z_][A-Z\d_]*|[a-z_]+|\d|env:\w+)(?![\w!@#%^&*])|%(?:[(s]|\w+%$)|#?\{.*\}|!(?:secret|vault|env)$|\{\{|<[^>]*>?$|\[secret|\[\D*\]$|`|@[\w./-]+$"
    r"|(?i:(?:env|file|op|vault|ref\+\w+|secretref|arn):|.{0,12}(?:\*{3}|x{4}|•{3}|\.{3}|…).{0,6}$|[*x•._-]+$"
    r"|(?:your|insert|replace|enter|put|paste|add)[ _-]|.*(?:redacted|placeholder|[_-]here$))"
)
_NOT_VALUES = frozenset(
    """null none nil true false undefined empty unset yes no on off n/a na not set ok todo tbd string str text int bytes
    bool boolean number any object optional required missing invalid incorrect wrong expired hidden masked default auto
    changed updated reset unchanged saved stored correct valid denied failed error rotated enabled disabled prompt ask
    password passwd pass secret token key value the see same and or if await new varchar char omit include same-origin
    stdin configured present provided accepted rejected unknown basic bearer oauth oauth2 jwt sha256 utf-8""".split()  # noqa: SIM905
)
_PATH_OR_URL = re.compile(r"(?:~|\.{1,2})?/[\w.@-]{1,40}(?:/[\w.@-]{0,40})*$|[A-Za-z]:\\|[a-z+]{2,12}://")
_FILE = re.compile(r"[\w./-]+\.(?:pem|key|json|txt|ya?ml|env|p12|pub|crt|py|[jt]s|md|enc|gpg)(?::\d+)*$")
_WORDS = re.compile(
    r"(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}|[vV]\d|\d{1,2}(?=[_.:/-]|$)(?<![a-zA-Z]\d)(?<![a-zA-Z]\d\d)|[_.:/?-])+"
)
_RUNS = re.compile(r"[a-z]+|[A-Z]+|\d+")


def is_literal(value: str) -> bool:
    """Tells whether this could be a secret itself, and does not merely stand for one."""
    if value.lower() in _NOT_VALUES or _PLACEHOLDER.match(value):
        return False
    return (
        is_random(value.replace("/", ""))
        if _PATH_OR_URL.match(value) and "." not in value
        else not (_PATH_OR_URL.match(value) or _FILE.match(value))
    )


def is_words(value: str) -> bool:
    """Tells whether this reads as words or as a name in code, such as `self.apiKey` or `db-login-v2`."""
    if not value.isascii():
        return not any(letter.isdigit() for letter in value)
    return sum(map(len, _WORDS.findall(value))) == len(value)


def is_random(value: str) -> bool:
    """Tells whether this looks machine-made: long, and changing often between letters, capitals and digits."""
    return len(value) >= 16 and not is_words(value) and len(_RUNS.findall(value)) * 4 >= len(value)


def unquoted(text: str, start: int, end: int) -> Span:
    """Returns the span without the quotes around it, if it has a pair."""
    is_quoted = end - start >= 2 and text[start] == text[end - 1] and text[start] in "'\""
    return (start + 1, end - 1) if is_quoted else (start, end)
