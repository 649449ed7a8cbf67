"""Turns English sentences into vectors, so that a symptom lies near its cause. It runs a tuned MiniLM in NumPy."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Vectors = NDArray[np.float32]
WEIGHTS = Path(__file__).with_name("weights.npz")
LAYERS, HEADS, MOST_PIECES = 6, 12, 128
_BATCH, _LONGEST_WORD = 16, 100
_WORDS = re.compile(r"[^\W_]+|\S")
_JOINTS = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


class SentenceModel:
    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self._stored = stored
        self._numbers = {piece: number for number, piece in enumerate(stored["pieces"].tobytes().decode().split())}

    def known_share(self, text: str) -> float:
        """Returns the share of the text's letters that are in words known whole. English has about 0.8."""
        words = re.findall(r"[^\W\d_]+", _plain(text))
        return sum(len(word) for word in words if word in self._numbers) / max(1, sum(map(len, words)))

    def embed(self, texts: list[str]) -> Vectors:
        pieces = [self.pieces(text) for text in texts]
        return np.concatenate([self._run(pieces[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)])

    def pieces(self, text: str) -> list[int]:
        bare = "".join(c for c in unicodedata.normalize("NFD", _plain(text)) if not unicodedata.combining(c))
        inner = [piece for word in _WORDS.findall(bare)[:MOST_PIECES] for piece in self._cut(word[:_LONGEST_WORD])]
        return [self._numbers["[CLS]"], *inner[: MOST_PIECES - 2], self._numbers["[SEP]"]]

    def _cut(self, word: str) -> list[int]:
        """Takes the longest known piece again and again. A piece that continues a word begins with ##."""
        pieces: list[int] = []
        while word:
            mark = "##" if pieces else ""
            if not (end := next((end for end in range(len(word), 0, -1) if mark + word[:end] in self._numbers), 0)):
                return [self._numbers["[UNK]"]]
            pieces.append(self._numbers[mark + word[:end]])
            word = word[end:]
        return pieces

    def _run(self, sentences: Sequence[list[int]]) -> Vectors:
        spans, pieces = list(pairwise([0, *accumulate(map(len, sentences))])), np.concatenate(sentences)
        # Each byte holds two numbers from -7 to 7, one from each half of the vector.
        packed, scale = self._stored["vectors"][pieces], self._stored["vectors.scale"][pieces, None]
        state = (np.hstack((packed >> 4, packed & 15)).astype(np.float32) - 8) * scale
        state += np.concatenate([self._stored["places"][: len(sentence)] for sentence in sentences])
        state = self._normalise("input", state)
        for layer in range(LAYERS):
            projected = self._linear(f"{layer}.attend", state)
            attended = np.concatenate([_attend(projected[start:end]) for start, end in spans])
            state = self._normalise(f"{layer}.mixed", state + self._linear(f"{layer}.mix", attended))
            wide = _gelu(self._linear(f"{layer}.widen", state))
            state = self._normalise(f"{layer}.output", state + self._linear(f"{layer}.narrow", wide))
        return np.stack([state[start:end].mean(0) for start, end in spans])

    def _linear(self, name: str, given: Vectors) -> Vectors:
        # Widening a matrix for each use is quicker for one task than widening them all, and keeps no memory.
        result: Vectors = given @ self._stored[f"{name}.weight"].astype(np.float32).T
        result *= self._stored[f"{name}.scale"]
        result += self._stored[f"{name}.bias"]
        return result

    def _normalise(self, name: str, given: Vectors) -> Vectors:
        given -= given.mean(1, keepdims=True)
        given *= self._stored[f"{name}.weight"] / np.sqrt(np.square(given).mean(1, keepdims=True) + 1e-12)
        given += self._stored[f"{name}.bias"]
        return given


def _plain(text: str) -> str:
    """Lowers the case and parts the words of identifiers, which the model knows only one by one."""
    return _JOINTS.sub(" ", text).lower()


def _attend(projected: Vectors) -> Vectors:
    queries, keys, values = projected.reshape(len(projected), 3, HEADS, -1).transpose(1, 2, 0, 3)
    scores = queries @ keys.transpose(0, 2, 1) * keys.shape[2] ** -0.5
    shares = np.exp(scores - scores.max(2, keepdims=True))
    result: Vectors = (shares @ values / shares.sum(2, keepdims=True)).transpose(1, 0, 2).reshape(len(projected), -1)
    return result


def _gelu(given: Vectors) -> Vectors:
    """Applies the tanh form of GELU, in place where it can, as these are the largest arrays."""
    share: Vectors = given * given
    share *= 0.035677
    share += 0.797885
    share *= given
    np.tanh(share, out=share)
    share += 1
    share *= given
    share *= 0.5
    return share


@cache
def shipped_model() -> SentenceModel:
    # On matrices this small, further threads only spin.
    threadpool_limits(1, "blas")
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        return SentenceModel(dict(stored))
