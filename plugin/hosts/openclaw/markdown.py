"""Plain text, written so that the gateway's Markdown shows it as it is.

Backslashes are not enough: the gateway still obeys an escaped HTML tag or spoiler. A code span stops everything,
adds no hidden character to a command that someone may copy, and is easy to read where nothing renders it.
"""

import re

from leadline.bridges.base.text import plain

_NO_BREAK = "\u00a0"
# Leadline writes a command between backticks, which is a code span already.
_WORD = re.compile(r"(?P<span>(?<!\S)`[^`\s](?:[^`]{0,300}[^`\s])?`(?![^\s.,;:)]))|\S+")
_MARKUP = re.compile(
    r"[*`\\]|~~|\|\||<[^\d=]|&#?\w{1,32};|\][(\[:]|\[\[|%[0-9a-f]{2}|xn--|@(?:everyone|here)"
    r"|(?<![^\W_])_|_(?![^\W_])"  # Within a word, an underscore is only an underscore.
    r"|^MEDIA:|NO_REPLY|HEARTBEAT_OK",  # The gateway's own directives.
    re.I,
)
_LIST_OR_HEADING = re.compile(r"^([-+]|#{1,6}|\d{1,9}[.)]) ")
_QUOTE_OR_RULE = re.compile(r">|[-=+#|: ]+$|\d{1,9}[.)]$")


def literal(text: str) -> str:
    return "\n".join(_line(line.rstrip()) for line in plain(text).expandtabs(4).split("\n"))


def _line(line: str) -> str:
    body = line.lstrip()
    opens_block = _QUOTE_OR_RULE.match(body)

    def shown(word: re.Match[str]) -> str:
        if word["span"]:
            return word[0]
        return _code(word[0]) if (opens_block and word.start() == 0) or _MARKUP.search(word[0]) else word[0]

    return _NO_BREAK * (len(line) - len(body)) + _LIST_OR_HEADING.sub(rf"\1{_NO_BREAK}", _WORD.sub(shown, body))


def _code(word: str) -> str:
    longest = max(map(len, re.findall("`+", word)), default=0)
    fence, pad = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{pad}{word}{pad}{fence}"
