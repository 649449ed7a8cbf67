"""Finds a quotation in a file, however either of them is wrapped, quoted or punctuated by a formatter."""

import re
from bisect import bisect_right

_TOKEN = re.compile(r"\d[\w.]*[^\W_]|[^\W_](?:\w*[^\W_])?|[^\s\w'\"`“”‘’,;()\\*]")
_NUMBER = re.compile(r"0[xX][\da-fA-F_]+|0[oObB][\d_]+|[\d_.]+(?:[eE]\d+)?")
_COMMENT_MARK = re.compile(r"^\s*(?:#+:?|//[/!]?|/\*+|\*+/|>)(?=\s|$)")


def _words(line: str) -> str:
    return "".join(f" {_spelled(token)}" for token in _TOKEN.findall(_COMMENT_MARK.sub("", line)))


def _spelled(token: str) -> str:
    return token.replace("_", "").lower() if token[0].isdigit() and _NUMBER.fullmatch(token) else token


def loosely(text: str) -> str:
    """Returns the words and operators of a text, each with a space before and after it."""
    return "".join(map(_words, text.split("\n"))) + " "


class Quotable:
    def __init__(self, source: str) -> None:
        lines, self._ends, end = [_words(line) for line in source.split("\n")], [], 0
        for line in lines:
            self._ends.append(end := end + len(line))
        self._text = "".join(lines) + " "

    def find(self, quote: str) -> list[tuple[int, int]]:
        """Returns the first and last line of each place that has the quotation."""
        if not (wanted := loosely(quote)).strip():
            return []
        starts = [found.start() for found in re.finditer(re.escape(wanted[:-1]) + "(?= )", self._text)]
        ends = self._ends
        return [(bisect_right(ends, at) + 1, bisect_right(ends, at + len(wanted) - 2) + 1) for at in starts]
