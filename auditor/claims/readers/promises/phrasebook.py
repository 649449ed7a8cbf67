"""One language's words for promises and times, read from `languages/*.toml`. `en.toml` explains the format."""

import re
from functools import cache
from typing import Any

from leadline.auditor.claims.readers.clauses import spans_between
from leadline.auditor.claims.readers.language import Language
from leadline.auditor.claims.vocabulary import data_files, read_data

ABBREVIATION = r"\b(?:ca|approx|aprox|env|[ap]\.m)\."
# The first group is no pause: it belongs to a time or a range, as in "9:30", "10–15", "3. April" and "ca. 5".
_PUNCTUATION = re.compile(rf"({ABBREVIATION}|\d\.|\d[,:–](?=\d))|[,:;.!()（）、。！…–—\n]|\s--?\s")
_DIGITS = r"(?<![\d.])\d{1,4}(?:[.,]\d{1,2})?(?!\d)"


class Phrasebook(Language):
    def __init__(self, data: dict[str, Any]) -> None:
        self.time: dict[str, Any] = data["time"]
        self._spaced: bool = data.get("spaced", True)
        self._cues: list[str] = data["cues"].replace("\n", "").split("|")
        self._letters = re.compile(data["letters"])
        self._numbers: dict[str, float] = {
            word: value for words, value in self.time["numbers"].items() for word in words.split("|")
        }
        numeral = "|".join(sorted(self._numbers, key=len, reverse=True))
        self._numeral = re.compile(numeral)
        names = ("unit", "part", "day", "weekday", "month", "fraction", "named_time")
        listed = {name: "|".join(self.time[f"{name}s"]) or "(?!)" for name in names}
        number = f"{_DIGITS}|(?:{numeral})(?:{{number_joint}}(?:{numeral})){{0,2}}"
        super().__init__({"terms": listed | {"number": number} | data["terms"]})

    def pattern(self, source: str) -> re.Pattern[str]:
        if not self._spaced and source not in self._compiled:
            self._compiled[source] = re.compile(self._expand(source))
        return super().pattern(source)

    def _expand(self, source: str) -> str:
        return super()._expand(source if self._spaced else source.strip().replace(" ", r"\s{0,2}"))

    def is_written_in(self, words: str) -> bool:
        return bool(self._letters.search(words))

    def may_promise(self, words: str) -> bool:
        """Looks for a cue by plain search, which is many times quicker than the patterns."""
        return self.is_written_in(words) and any(cue in words for cue in self._cues)

    def value(self, number: str) -> float:
        """Returns the value of a `{number}`. Spelled ones add up: "twenty-five", "fünfundzwanzig", "二十五"."""
        if number[0].isdecimal():
            return float(number.replace(",", "."))
        return sum(self._numbers[word] for word in self._numeral.findall(" ".join(number.split())))

    def stretches(self, words: str) -> list[tuple[int, int]]:
        """Returns the spans in which the words run without a pause."""
        pauses = [*(mark for mark in _PUNCTUATION.finditer(words) if not mark[1]), *self.term("pause").finditer(words)]
        return list(spans_between(pauses, words))


@cache
def phrasebooks() -> list[Phrasebook]:
    return [Phrasebook(read_data(path)) for path in data_files("readers/promises/languages")]


def says(name: str, words: str) -> bool:
    """Looks for a term in any language, since a translation is introduced in another language than its own."""
    return any(book.is_written_in(words) and book.has(name, words) for book in phrasebooks())


def is_blank(words: str) -> bool:
    return not re.search(r"[^\W_]", words)
