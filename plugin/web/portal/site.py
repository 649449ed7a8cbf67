"""The `Site`: the state that all requests to one portal share, such as its app, sessions and caches."""

from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Annotated, cast

from fastapi import Depends, Request

from leadline.bridges.base.clock import system_clock
from leadline.plugin.app.app import App
from leadline.plugin.operations.queries import Queries
from leadline.plugin.operations.result_cache import ResultCache
from leadline.plugin.web.portal.background_task import BackgroundTask
from leadline.plugin.web.sessions import Sessions


class Site:
    def __init__(
        self, app: App | None, *, is_service: bool = False, repository: Path | None = None, demo: Path | None = None
    ) -> None:
        """With no app, the portal shows only the context of `repository`. `demo` is the demo's scratch folder."""
        self._app, self._repository = app, repository
        self.has_home, self.is_service, self.demo = app is not None, is_service, demo
        self.sessions = Sessions()
        self.cache = ResultCache()
        self.scan = BackgroundTask()

    @property
    def app(self) -> App:
        assert self._app
        return self._app

    @cached_property
    def queries(self) -> Queries:
        return Queries(self.app)

    @property
    def zone(self) -> tzinfo | None:
        return self._app.config.alerts.zone if self._app else None

    def now(self) -> datetime:
        return self._app.auditor.environment.clock() if self._app else system_clock()

    @property
    def workspaces(self) -> dict[str, Path]:
        return {self._repository.name: self._repository} if self._repository else dict(self.app.auditor.agents)


async def _site(request: Request) -> Site:
    return cast(Site, request.app.state.site)


CurrentSite = Annotated[Site, Depends(_site)]
