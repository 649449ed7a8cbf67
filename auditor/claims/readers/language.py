"""The phrases of each language, read from `phrases/*.toml`. `phrases/en.toml` explains the format."""

import re
from functools import cache
from typing import Any

from leadline.auditor.claims.readers.prose import MARKERS
from leadline.auditor.claims.vocabulary import data_files, read_data

_TERM = re.compile(r"\{([a-z_]+)\}")


class Language:
    """One language's phrases. Patterns are compiled when first needed, since most replies need few of them."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._terms = {name: f"{marker}++" for name, marker in MARKERS.items()} | data["terms"]
        self._compiled: dict[str, re.Pattern[str]] = {}

    def pattern(self, source: str) -> re.Pattern[str]:
        """Compiles a pattern so that it matches whole words only."""
        if source not in self._compiled:
            self._compiled[source] = re.compile(rf"(?:(?<!\w)|(?!\w))(?:{self._expand(source)})(?:(?!\w)|(?<!\w))")
        return self._compiled[source]

    def term(self, name: str) -> re.Pattern[str]:
        return self.pattern(self._terms[name])

    def has(self, name: str, words: str) -> bool:
        return bool(self.term(name).search(words))

    def without(self, name: str, words: str) -> str:
        """Overwrites a term with dots, so that all else keeps its position."""
        return self.term(name).sub(lambda found: "·" * len(found[0]), words)

    def _expand(self, source: str) -> str:
        spaced = source.strip().replace("\n", "").replace(" ", r"\s{1,4}")
        return _TERM.sub(lambda term: f"(?:{self._expand(self._terms[term[1]])})", spaced)


@cache
def languages() -> list[Language]:
    return [Language(read_data(path)) for path in data_files("readers/phrases")]


def languages_of(words: str) -> list[Language]:
    return [language for language in languages() if re.search(language.data["letters"], words)]


def says(name: str, words: str) -> bool:
    """Returns whether the words hold a term in any of their languages, since replies mix them."""
    return any(language.has(name, words) for language in languages_of(words))


def blank_term(name: str, words: str) -> str:
    for language in languages_of(words):
        words = language.without(name, words)
    return words
