"""Keeps the results of slow queries, so that reloading a page cannot hog the service."""

import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")

_SLOW_SECONDS, _KEPT_FOR_FACTOR = 0.5, 20


class ResultCache:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, float, Any]] = {}

    def get(self, name: str, version: object, compute: Callable[[], T]) -> T:
        """Computes again when `version` differs, except that a slow result is kept for a while even then."""
        began = time.monotonic()
        if (kept := self._kept.get(name)) and (kept[0] == version or began < kept[1]):
            return cast(T, kept[2])
        value = compute()
        took = time.monotonic() - began
        self._kept[name] = version, began + took * _KEPT_FOR_FACTOR if took > _SLOW_SECONDS else 0, value
        return value
