"""Defines the clock that tests can replace, and the format of stored times."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


@lru_cache(maxsize=256)
@lru_cache(maxsize=256)
def stamp(moment: datetime) -> str:
    """Formats a time in UTC, with milliseconds. All stamps have one width, so they sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
