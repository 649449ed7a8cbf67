"""Runs the network: a shallow transformer, in NumPy, from the arrays in `weights.npz`."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from leadline.auditor.claims.readers.network.pieces import Pieces

Array = NDArray[np.float32]
HEADS = 12


class Encoder:
    def __init__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self.pieces = Pieces(stored["pieces"], stored["scores"])
        self.labels: list[str] = stored["labels"].tolist()
        # A piece's vector is stored as one codebook row for each slice of it, and a matrix as bytes with a scale.
        self._codes, self._codebook = stored["codes"], stored["codebook"].astype(np.float32)
        self._weights = {
            name.removeprefix("w."): stored[name].astype(np.float32) * stored.get(f"scale.{name}", np.float32(1))
            for name in stored
            if name.startswith("w.")
        }
        # For a few sentences, the product is a quarter faster with each matrix stored by columns.
        self._weights = {name: np.asfortranarray(w) if w.ndim == 2 else w for name, w in self._weights.items()}
        self._depth = sum(name.endswith(".attend.weight") for name in self._weights)

    def probabilities(self, sentences: Sequence[Sequence[int]]) -> Array:
        """Returns a row for each sentence, given as pieces, and a column for each label."""
        bounds = [0, *itertools.accumulate(map(len, sentences))]
        spans = list(itertools.pairwise(bounds))
        codes = self._codes[np.concatenate(sentences)]
        vectors = self._codebook[np.arange(codes.shape[1]), codes].reshape(len(codes), -1)
        places = np.concatenate([np.arange(end - start) for start, end in spans])
        state = self._normalise("input", vectors + self._weights["positions"][places])
        for layer in range(self._depth):
            attended = self._attend(self._linear(f"{layer}.attend", state), spans)
            state = self._normalise(f"{layer}.mixed", state + self._linear(f"{layer}.mix", attended))
            wide = self._linear(f"{layer}.widen", state)
            wide *= _gate(wide)
            state = self._normalise(f"{layer}.output", state + self._linear(f"{layer}.narrow", wide))
        pooled = [np.concatenate((state[start:end].mean(0), state[start:end].max(0))) for start, end in spans]
        return _sigmoid(self._linear("labels", np.stack(pooled)))

    def _linear(self, name: str, given: Array) -> Array:
        result: Array = given @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normalise(self, name: str, given: Array) -> Array:
        given -= given.mean(1, keepdims=True)
        given /= np.sqrt(np.square(given).mean(1, keepdims=True) + 1e-5)
        result: Array = given * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return result

    @staticmethod
    def _attend(projected: Array, spans: Sequence[tuple[int, int]]) -> Array:
        """Applies attention within each sentence, so that a neighbour cannot change how it is read."""
        parts = []
        for start, end in spans:
            queries, keys, values = projected[start:end].reshape(end - start, 3, HEADS, -1).transpose(1, 2, 0, 3)
            scores = queries @ keys.transpose(0, 2, 1) * keys.shape[2] ** -0.5
            shares = np.exp(scores - scores.max(2, keepdims=True))
            parts.append((shares @ values / shares.sum(2, keepdims=True)).transpose(1, 0, 2).reshape(end - start, -1))
        return np.concatenate(parts)


def _gate(given: Array) -> Array:
    """Returns the share of each value that GELU lets through."""
    curve: Array = given * given
    curve *= 0.07135
    curve += 1.5958
    return _sigmoid(curve * given)


def _sigmoid(given: Array) -> Array:
    result: Array = 0.5 + 0.5 * np.tanh(0.5 * given)
    return result


@cache
def shipped_encoder() -> Encoder:
    # On matrices this small, further threads only spin.
    threadpool_limits(1, "blas")
    with (files("leadline.auditor.claims.readers.network") / "weights.npz").open("rb") as file:
        return Encoder(dict(np.load(file, allow_pickle=False)))
