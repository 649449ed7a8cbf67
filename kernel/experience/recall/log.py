"""Logs what was recalled for the gateway's latest turns, so that a verdict can be credited to the lessons shown.

This is held in memory: a prompt must not wait for a disk, and after a restart a use merely goes uncounted.
"""

from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta

_KEPT = 200
_LONGEST_TURN, _OVERLAP = timedelta(hours=2), timedelta(minutes=10)


@dataclass
class RecallEntry:
    at: datetime
    session: str
    recalled: list[str]


class RecallLog:
    def __init__(self) -> None:
        self._latest: deque[RecallEntry] = deque(maxlen=_KEPT)

    def add(self, entry: RecallEntry) -> None:
        self._latest.append(entry)

    @property
    def last_at(self) -> datetime | None:
        return self._latest[-1].at if self._latest else None

    def turn_at(self, at: datetime, session: str | None) -> RecallEntry | None:
        """Returns the turn during which something happened, or None if it could have been in two conversations."""
        # The ledger's stamps are cut to milliseconds.
        earlier = [entry for entry in list(self._latest) if -timedelta(milliseconds=1) < at - entry.at < _LONGEST_TURN]
        earlier = [entry for entry in earlier if session in (None, entry.session)]
        if not earlier or any(o.session != earlier[-1].session and earlier[-1].at - o.at < _OVERLAP for o in earlier):
            return None
        return earlier[-1]
