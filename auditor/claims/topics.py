"""Reduces text to stems and numbers, so that a claim can be compared with a call in another spelling."""

import re
from collections.abc import Iterable
from functools import lru_cache

from leadline.auditor.claims.vocabulary import UNSPACED, word_list
from leadline.bridges.base.spelling import fold_spelling
from leadline.bridges.base.terms import STOP_WORDS

_WORD = re.compile(rf"[{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}]{{3,}}")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)|\d+")
_AFTERNOON = re.compile(r"(?i)(?<![\d:])(?:\d|1[01])(?=(?::\d\d)? ?p\.?m)")
# A Russian reply says "Анне" of a call that says anna@.
_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэ", "abvgdeziiklmnoprstufye", strict=True))
    | {"ж": "zh", "х": "h", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "sh", "ю": "yu", "я": "ya", "ь": "", "ъ": ""}
)
_STEM = 5


def comparable(text: str) -> str:
    text = fold_spelling(text)
    return text if text.isascii() else text.translate(_LATIN)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Returns the start of the word without an ending. This is crude, and the same for every language."""
    word = fold_spelling(word)
    bare = re.sub(r"(?<=\w{3})(?:ing|ed|es|[sy]|[аеиоуыюя][мй]?)$", "", word)
    return comparable(bare)[:_STEM]


def topic_of(text: str) -> frozenset[str]:
    """Returns the text's stems, without the words that any claim of its kind would have."""
    telling = word_list("plain", "subjects", "cues", "ways").removed_from(text)
    return frozenset(stem(word) for word in _WORD.findall(telling) if word not in STOP_WORDS)


def numbers_in(text: str) -> frozenset[str]:
    """Returns the text's numbers. An hour with "pm" is given on the 24-hour clock."""
    text = _AFTERNOON.sub(lambda hour: str(int(hour[0]) + 12), text)
    return frozenset(number.replace(",", "").lstrip("0") or "0" for number in _NUMBER.findall(text))


def among(stems: Iterable[str], text: str) -> set[str]:
    """Returns the stems that a `comparable` text has. A Latin one must begin a word there."""
    found = (part for part in stems if part in text)
    return {part for part in found if not part.isascii() or re.search(rf"(?<![a-z]){re.escape(part)}", text)}
