"""Browsers that are signed in. All of it is in memory, so a restart signs everyone out.

A browser sends a cookie to every port of a host, and an agent can listen on one. So each session lives under a path
that cannot be guessed, and its cookie is sent only there. The path alone is not enough either.
"""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from leadline.bridges.base.clock import Clock, system_clock

COOKIE = "leadline"
SIGN_IN, SESSION, PASS = "/sign-in/", "/s/", "/p/"
LINK_LIFE, SESSION_LIFE = timedelta(minutes=10), timedelta(hours=12)
_MOST_KEPT, _FORMS_KEPT = 200, 1000
T = TypeVar("T")


def _code() -> str:
    return secrets.token_hex(16)


def same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())


@dataclass
class Notice:
    """The result of the last form, for the page that follows it."""

    text: str
    failed: bool = False
    typed: dict[str, str] = field(default_factory=dict)


@dataclass
class _Sent:
    lock: threading.Lock = field(default_factory=threading.Lock)
    answer: tuple[Notice, str] | None = None


@dataclass
class BrowserSession:
    name: str = ""
    cookie: str = field(default_factory=_code)
    csrf: str = field(default_factory=_code)
    notice: Notice | None = None
    _sent: dict[str, _Sent] = field(default_factory=dict)

    def once(self, form: str, work: Callable[[], tuple[Notice, str]]) -> tuple[Notice, str]:
        """Does a form's work once. The same form, sent again by a double click or a reload, gets the same answer."""
        sent = self._sent.setdefault(form, _Sent())
        for oldest in list(self._sent)[:-_FORMS_KEPT]:
            self._sent.pop(oldest, None)
        with sent.lock:
            sent.answer = sent.answer or work()
            return sent.answer

    @property
    def base(self) -> str:
        return SESSION + self.name


class _Expiring(Generic[T]):
    def __init__(self, life: timedelta, clock: Clock) -> None:
        self._life, self._clock, self._lock = life, clock, threading.Lock()
        self._held: dict[str, tuple[datetime, T]] = {}

    def add(self, value: T) -> str:
        with self._lock:
            self._held[code := _code()] = self._clock() + self._life, value
            if len(self._held) > _MOST_KEPT:
                del self._held[next(iter(self._held))]
        return code

    def get(self, code: str, *, once: bool = False) -> T | None:
        with self._lock:
            found = self._held.pop(code, None) if once else self._held.get(code)
        return found[1] if found and self._clock() < found[0] else None


class Sessions:
    def __init__(self, clock: Clock = system_clock) -> None:
        self._links = _Expiring[str](LINK_LIFE, clock)
        self._passes = _Expiring[str](LINK_LIFE, clock)
        self._sessions = _Expiring[BrowserSession](SESSION_LIFE, clock)

    def link(self, page: str = "/") -> str:
        """Returns a path that signs one browser in, and leads it to `page`."""
        return SIGN_IN + self._links.add(page)

    def sign_in(self, code: str) -> tuple[BrowserSession, str] | None:
        if (page := self._links.get(code, once=True)) is None:
            return None
        session = BrowserSession()
        session.name = self._sessions.add(session)
        return session, page

    def find(self, name: str, cookie: str) -> BrowserSession | None:
        session = self._sessions.get(name)
        return session if session and same(cookie, session.cookie) else None

    def sign_out(self, session: BrowserSession) -> None:
        self._sessions.get(session.name, once=True)

    def pass_to(self, address: str) -> str:
        """Returns a path that reads this one address, for a frame, which must not learn the session's path."""
        return PASS + self._passes.add(address)

    def passed(self, code: str) -> str | None:
        return self._passes.get(code)
