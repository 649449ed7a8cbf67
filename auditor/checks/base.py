"""What a check is, and what it is given to work with."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from leadline.auditor.records.check_settings import CommandSettings, UrlSettings
from leadline.auditor.records.evidence import Evidence, Origin, Outcome
from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.private_paths import PrivatePaths

E = TypeVar("E", bound=Evidence)
R = TypeVar("R")


@dataclass(frozen=True)
class Environment:
    """What stays the same from one check to the next."""

    private: PrivatePaths
    cache_dir: Path
    """For results that cannot change. Safe to delete; may not exist yet."""
    commands: CommandSettings = field(default_factory=CommandSettings)
    urls: UrlSettings = field(default_factory=UrlSettings)
    clock: Clock = system_clock
    command_refusal: Callable[[str], str | None] = lambda agent: None
    """Why the gateway would not let this agent run commands today, if it would not."""
    zone: tzinfo = UTC
    """The operator's."""

    def local(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M}"


class CheckBatch:
    """One round of checks, which share open repositories and connections. Nothing in it outlives the round."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._resources: dict[object, Any] = {}
        self._stack = ExitStack()
        self._lock = threading.Lock()

    def shared(self, key: object, open_resource: Callable[[], AbstractContextManager[R]]) -> R:
        with self._lock:
            if key not in self._resources:
                self._resources[key] = self._stack.enter_context(open_resource())
            resource: R = self._resources[key]
            return resource

    def once(self, key: object, work: Callable[[], R]) -> R:
        """For what needs no closing. Two threads may both do the work, but neither waits for the other."""
        if key not in self._resources:
            self._resources[key] = work()
        result: R = self._resources[key]
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()


@dataclass(frozen=True)
class Check(Generic[E]):
    """A module of `checks` exports one of these as `CHECK`."""

    model: type[E]
    pin: Callable[[E, Origin, CheckBatch], E]
    """Called once, on recording: make paths absolute and names that can move into hashes.

    Raises LeadlineError, saying what to send, for evidence that is malformed whatever the state of the world.
    """
    run: Callable[[E, Origin, CheckBatch], Outcome]
    """Look at the world. Takes pinned evidence, may block for a bounded time, and runs beside other checks."""
    prepare: Callable[[list[tuple[Evidence, Origin]], CheckBatch], None] | None = None
    """Given a whole round's pinned evidence first, to fetch in bulk what `run` would ask for piece by piece."""
