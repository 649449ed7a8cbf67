"""Cuts a sentence into the pieces of words that the network knows. Training uses this code too."""

import re
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from leadline.auditor.claims.readers import prose

REPLY, REQUEST, UNKNOWN = "<s>", "</s>", "<unk>"
"""The first piece says which of the two a sentence is from."""
MAX_PIECES, LONGEST_PIECE = 72, 16
_LONGEST_WORD, _UNKNOWN_SCORE = 200, -30.0
# Which file or title it is says nothing of whether the sentence is a claim.
_STAND_INS = {
    prose.PATH: "file.txt",
    prose.SUITE: "`tests`",
    prose.URL: "http",
    prose.BUILD: "`build`",
    prose.CODE: "`x`",
    prose.QUOTE: '"x"',
}
_MARKED = re.compile("|".join(f"{marker}+" for marker in _STAND_INS))
_ADDRESS, _NUMBER = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,64}\w"), re.compile(r"\d{3,}|[2-9]\d?")


def normalise(words: str) -> str:
    """Replaces the numbers, addresses and markers in a `Sentence`'s words with fixed stand-ins."""
    words = _NUMBER.sub("2", _ADDRESS.sub("x@x", words))
    return unicodedata.normalize("NFKC", _MARKED.sub(lambda run: _STAND_INS[run[0][0]], words))


class Pieces:
    def __init__(self, texts: NDArray[np.bytes_], scores: NDArray[np.floating]) -> None:
        """`texts` are sorted, and each score is a log probability. A word's first piece begins with ▁."""
        self._texts, self._scores = texts, scores.astype(np.float32)
        self._of_word = lru_cache(maxsize=8192)(self._likeliest)
        self._special = {name: int(np.searchsorted(texts, name.encode())) for name in (REPLY, REQUEST, UNKNOWN)}

    def of(self, words: str, first: str) -> list[int]:
        """Returns a sentence's pieces. One that is too long keeps both ends, since many languages put the verb last."""
        pieces = [piece for word in normalise(words).split() for piece in self._of_word(word[:_LONGEST_WORD])]
        if len(pieces) >= MAX_PIECES:
            pieces = pieces[: 2 * MAX_PIECES // 3] + pieces[1 - MAX_PIECES // 3 :]
        return [self._special[first], *pieces]

    def _likeliest(self, word: str) -> tuple[int, ...]:
        word = f"▁{word}"
        spans = [(start, end) for end in range(1, len(word) + 1) for start in range(max(0, end - LONGEST_PIECE), end)]
        wanted = np.array([word[start:end].encode(errors="replace") for start, end in spans])
        # Searching with a wider type would copy the whole table.
        places = np.searchsorted(self._texts, wanted.astype(self._texts.dtype)) % len(self._texts)
        known = (self._texts[places] == wanted).tolist()
        best: list[tuple[float, tuple[int, ...]]] = [(0.0, ()), *[(-np.inf, ())] * len(word)]
        scores = self._scores[places].tolist()
        for (start, end), is_known, place, score in zip(spans, known, places.tolist(), scores, strict=True):
            if is_known or end == start + 1:
                total = best[start][0] + (score if is_known else _UNKNOWN_SCORE)
                if total > best[end][0]:
                    best[end] = total, (*best[start][1], place if is_known else self._special[UNKNOWN])
        return best[-1][1]
