"""Measures how near each document is to a task in meaning, and decides when that is worth the wait.

A passage's vector is worked out once, and kept in the index. The task's is never kept.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate
from typing import Any

from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.query import is_lookup

MOST_UNREAD = 100_000
"""Characters without vectors, beyond which only `--read-all` reads them. This many take several seconds."""
_PORTION = 10_000
"""The characters that one prompt's slice may read, as a gateway waits only two seconds for it."""
_ENGLISH_TASK, _ENGLISH_FACTS = 0.3, 0.55
"""The share of known words that they need. To the model, any two texts in another language look alike."""
_STORED = "<f2"


class Patience(Enum):
    PROMPT = auto()
    """Reads one portion of the facts, and leaves the rest to later calls."""
    COMMAND = auto()
    """Reads all the facts, unless there are too many."""
    UNLIMITED = auto()
    """Reads any number of facts."""


@dataclass
class Closeness:
    documents: list[dict[int, float]] = field(default_factory=lambda: [{} for _ in DocumentKind])
    """For each kind, the closeness of each document's closest passage."""
    passages: dict[str, float] = field(default_factory=dict)


def closeness_to(index: FactIndex, task: str, patience: Patience) -> Closeness | None:
    """Returns None if the task must be ranked by its words alone."""
    is_asked = patience is Patience.UNLIMITED
    if not any(index.counts) or (is_lookup(task) and not is_asked):
        return None
    if (unread := index.unread_passages(None if is_asked else MOST_UNREAD)) is None:
        return None
    # Imported late, so that ranking by words does not pay for NumPy.
    import numpy as np

    from leadline.kernel.context.retrieval.network.sentences import shipped_model

    model = shipped_model()

    def vectors_of(texts: list[str]) -> Any:
        vectors = model.embed(texts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    if model.known_share(index.sample()) < _ENGLISH_FACTS:
        return None
    if now := _portion(unread) if patience is Patience.PROMPT else unread:
        index.keep_vectors(
            {text: row.astype(_STORED).tobytes() for text, row in zip(now, vectors_of(now), strict=True)}
        )
    if len(now) < len(unread) or is_lookup(task) or model.known_share(task) < _ENGLISH_TASK:
        return None
    rows, found = index.passages(), Closeness()
    matrix = np.frombuffer(b"".join(vector for *_, vector in rows), _STORED).reshape(len(rows), -1)
    for (kind, number, text, _), score in zip(rows, (matrix @ vectors_of([task])[0]).tolist(), strict=True):
        found.passages[text] = score
        found.documents[kind][number] = max(score, found.documents[kind].get(number, 0))
    return found


def _portion(texts: list[str]) -> list[str]:
    return texts[: sum(size <= _PORTION for size in accumulate(map(len, texts)))]
