"""Looks words up in `vocabulary.toml`, which explains its format."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from leadline.auditor.records.acts import Subject
from leadline.bridges.base.spelling import fold_spelling

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Kana and Han, which have no spaces, and Hangul, whose words carry their particles."""
_FOLDER = files("leadline.auditor.claims")
_RUN = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|[^\W\d_{UNSPACED}]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SHORTEST_STEM, _LONGEST_STEM = 3, 16


def name_words(name: str) -> list[str]:
    """Splits an identifier or a path, such as `gmail__sendEmail`, into words."""
    return re.findall(r"[^\W\d_]+", fold_spelling(_HUMP.sub(" ", name)))


class WordList:
    """Words, each with its meanings."""

    def __init__(self, table: dict[str, str]) -> None:
        self._meanings: dict[str, set[str]] = defaultdict(set)
        for meaning, words in table.items():
            for word in fold_spelling(words).split():
                self._meanings[word].add(meaning)
        unspaced = sorted((word for word in self._meanings if re.match(f"[{UNSPACED}]", word)), key=len, reverse=True)
        self._unspaced = "|".join(unspaced) or "(?!)"
        self.of_word = lru_cache(maxsize=4096)(self._of_word)

    def _of_word(self, word: str) -> set[str]:
        """Returns the meanings of a word whose spelling is already folded."""
        plain = (word, word.removesuffix("s"))
        stems = (f"{word[:end]}*" for end in range(min(len(word), _LONGEST_STEM), _SHORTEST_STEM - 1, -1))
        return next((self._meanings[key] for key in (*plain, *stems) if key in self._meanings), set())

    def meanings(self, text: str) -> list[str]:
        """Returns the meanings of the text's words in order, with repeats."""
        return [meaning for _, _, meanings in self._found(fold_spelling(text)) for meaning in meanings]

    def removed_from(self, text: str) -> str:
        text, kept, position = fold_spelling(text), [], 0
        for start, end, _ in self._found(text):
            kept.append(text[position:start])
            position = end
        return " ".join([*kept, text[position:]])

    def _found(self, text: str) -> Iterator[tuple[int, int, set[str]]]:
        for run in _RUN.finditer(text):
            if run["unspaced"]:
                for word in re.compile(self._unspaced).finditer(text, *run.span()):
                    yield *word.span(), self._meanings[word[0]]
            elif meanings := self.of_word(run[0]):
                yield *run.span(), meanings


@cache
def read_data(path: str) -> dict[str, Any]:
    """Reads a TOML file, given by its path from this folder."""
    return tomllib.loads((_FOLDER / path).read_text(encoding="utf-8"))


def data_files(folder: str) -> list[str]:
    return sorted(f"{folder}/{file.name}" for file in (_FOLDER / folder).iterdir() if file.name.endswith(".toml"))


@cache
def word_list(*names: str) -> WordList:
    merged: dict[str, str] = defaultdict(str)
    for meaning, words in (row for name in names for row in read_data("vocabulary.toml")[name].items()):
        merged[meaning] += f" {words}"
    return WordList(merged)


def subjects_in(text: str) -> frozenset[Subject]:
    return frozenset(map(Subject, word_list("subjects", "things").meanings(text)))


def ways_in(text: str) -> frozenset[str]:
    return frozenset(word_list("ways").meanings(text))


def cues_in(text: str) -> frozenset[str]:
    return frozenset(word_list("cues").meanings(text))
