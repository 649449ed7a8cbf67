"""Defines a check, and what it is given to work with."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from leadline.auditor.records.check_settings import CommandSettings, UrlSettings
from leadline.auditor.records.evidence import Evidence, Origin, Outcome
from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.private_paths import PrivatePaths

if TYPE_CHECKING:
    from leadline.auditor.checks.scripts import ProjectFolder
    from leadline.bridges.sandbox.rollback import Rollback

E = TypeVar("E", bound=Evidence)
R = TypeVar("R")


def _refuses_nobody(origin: Origin) -> None:
    """Unlike a lambda, this can be sent to another process."""


def _knows_no_effects(command: str, project: "ProjectFolder") -> str:
    return "commands are not checked here"


@dataclass(frozen=True)
class Environment:
    """The settings and services that all checks share."""

    private: PrivatePaths
    cache_dir: Path
    """Holds results that cannot change. It is safe to delete, and may not exist yet."""
    commands: CommandSettings = field(default_factory=CommandSettings)
    urls: UrlSettings = field(default_factory=UrlSettings)
    clock: Clock = system_clock
    command_refusal: Callable[[Origin], str | None] = _refuses_nobody
    """Returns why the gateway would not let an agent run commands now, or None if it would."""
    zone: tzinfo = UTC
    """The operator's time zone."""
    why_it_acts: Callable[[str, "ProjectFolder"], str | None] = _knows_no_effects
    """Returns why a command is refused because it would act on the world, or None if it only looks."""

    rollback: "Rollback | None" = None
    """Makes commands see some of the project's files as they were earlier."""

    def local(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M}"


class CheckBatch(ExitStack):
    """Checks that run together and share open repositories and connections, which are closed when the batch ends."""

    def __init__(self, environment: Environment) -> None:
        super().__init__()
        self.environment = environment
        self._resources: dict[object, Any] = {}
        self._lock = threading.Lock()

    def shared(self, key: object, open_resource: Callable[[], AbstractContextManager[R]]) -> R:
        with self._lock:
            if key not in self._resources:
                self._resources[key] = self.enter_context(open_resource())
            resource: R = self._resources[key]
            return resource

    def once(self, key: object, work: Callable[[], R]) -> R:
        """Caches a result that needs no closing. Two threads may both compute it, but neither waits for the other."""
        if key not in self._resources:
            self._resources[key] = work()
        result: R = self._resources[key]
        return result


@dataclass(frozen=True)
class Check(Generic[E]):
    """The functions for one kind of evidence. Its module exports them as `CHECK`."""

    model: type[E]
    pin: Callable[[E, Origin, CheckBatch], E]
    """Makes paths absolute and turns names that can move into hashes. It is called once, on recording.

    Raises LeadlineError, saying what to send, for evidence that is malformed whatever the state of the world.
    """
    run: Callable[[E, Origin, CheckBatch], Outcome]
    """Checks pinned evidence against the world. It may block for a bounded time, and runs beside other checks."""
    prepare: Callable[[list[tuple[Evidence, Origin]], CheckBatch], None] | None = None
    """Takes a whole batch's pinned evidence first, to fetch in bulk what `run` would ask for piece by piece."""
