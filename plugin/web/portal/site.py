"""What one portal shows."""

import time
from collections.abc import Callable
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request

from leadline.bridges.base.clock import system_clock
from leadline.plugin.app.app import App
from leadline.plugin.web.sessions import Sessions

T = TypeVar("T")
_SLOW_SECONDS, _REST = 0.5, 20


class Site:
    def __init__(
        self, app: App | None, *, is_service: bool = False, repository: Path | None = None, demo: Path | None = None
    ) -> None:
        """With no app, it is one repository's context and nothing else. `demo` is the scratch folder."""
        self._app, self._repository = app, repository
        self.has_home, self.is_service, self.demo = app is not None, is_service, demo
        self.sessions = Sessions()
        self._kept: dict[str, tuple[object, float, Any]] = {}

    @property
    def app(self) -> App:
        assert self._app
        return self._app

    @property
    def zone(self) -> tzinfo | None:
        return self._app.config.alerts.zone if self._app else None

    def now(self) -> datetime:
        return self._app.auditor.environment.clock() if self._app else system_clock()

    @property
    def workspaces(self) -> dict[str, Path]:
        return {self._repository.name: self._repository} if self._repository else dict(self.app.auditor.agents)

    def reused(self, name: str, version: object, compute: Callable[[], T]) -> T:
        """Computed again when `version` differs; but what was slow rests a while, so a page cannot hog the service."""
        began = time.monotonic()
        if (kept := self._kept.get(name)) and (kept[0] == version or began < kept[1]):
            return cast(T, kept[2])
        value = compute()
        took = time.monotonic() - began
        self._kept[name] = version, began + took * _REST if took > _SLOW_SECONDS else 0, value
        return value


async def _site(request: Request) -> Site:
    return cast(Site, request.app.state.site)


TheSite = Annotated[Site, Depends(_site)]
