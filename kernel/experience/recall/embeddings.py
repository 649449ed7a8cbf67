"""Searches by embeddings, to find a lesson that is worded unlike the task. Without a model, recall uses words alone."""

import hashlib
import logging
import math
import sqlite3
import time
from array import array
from collections.abc import Callable, Sequence
from contextlib import closing
from operator import mul
from pathlib import Path

from leadline.kernel.experience.recall.index import IndexEntry

log = logging.getLogger(__name__)

Embed = Callable[[list[str]], list[list[float]]]
NEWEST = 300
"""Only this many records are compared, which keeps the search quick without a vector library."""
_BATCH, _MOST_FOUND, _PAUSE_SECONDS = 64, 5, 300


class EmbeddingSearch:
    def __init__(self, name: str, embed: Embed, cache: Path, threshold: float) -> None:
        self._name, self._embed, self._cache, self._threshold = name, embed, cache, threshold
        self._vectors: dict[str, array[float]] = {}
        self._paused_until = 0.0

    def nearest(self, task: str, entries: Sequence[IndexEntry]) -> list[IndexEntry]:
        entries = entries[-NEWEST:]
        if not entries or not task or time.monotonic() < self._paused_until:
            return []
        try:
            self._load([entry.cue for entry in entries])
            asked = _unit(self._embed([task])[0])
        except Exception as error:  # Any provider or runtime may be behind this, and recall must go on without it.
            log.warning("Recall uses words alone for now; %s could not embed: %s", self._name, error)
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            return []
        scored = [(sum(map(mul, asked, self._vectors[entry.cue])), entry) for entry in entries]
        near = [(score * entry.weight, entry) for score, entry in scored if score >= self._threshold]
        return [entry for _, entry in sorted(near, key=lambda pair: -pair[0])[:_MOST_FOUND]]

    def _load(self, texts: list[str]) -> None:
        if not (missing := [text for text in dict.fromkeys(texts) if text not in self._vectors]):
            return
        self._cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._cache, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL)")
            for text in missing:
                for (stored,) in db.execute("SELECT vector FROM vectors WHERE key = ?", (self._key(text),)):
                    self._vectors[text] = array("f", stored)
            missing = [text for text in missing if text not in self._vectors]
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                self._vectors |= dict(zip(batch, map(_unit, self._embed(batch)), strict=True))
                rows = [(self._key(text), self._vectors[text].tobytes()) for text in batch]
                db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _key(self, text: str) -> str:
        return hashlib.sha256(f"{self._name}\n{text}".encode()).hexdigest()


def _unit(vector: list[float]) -> "array[float]":
    length = math.hypot(*vector) or 1
    return array("f", (value / length for value in vector))
