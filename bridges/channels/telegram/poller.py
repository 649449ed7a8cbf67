"""Fetches a bot's updates, and retries after any failure."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from leadline.bridges.channels.channel import DeliveryError
from leadline.bridges.channels.telegram.api import BotApi, ConflictError

if TYPE_CHECKING:
    from telegram import Update

POLL_SECONDS = 15
FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30
# Each poll cuts off the other program's, which may be the gateway's, so a conflict is retried far less often.
_CONFLICT_FACTOR = 10
_FAILURES_BEFORE_REPORT = 3


class Poller:
    """Polls for updates. It never deletes a webhook, which would be another program's, but reports the conflict."""

    def __init__(
        self, api: BotApi, on_update: Callable[["Update"], None], on_problem: Callable[[str | None], None]
    ) -> None:
        self._api, self._on_update, self._on_problem = api, on_update, on_problem
        self.username = ""
        """The bot's name, which is set before the first update is handed over."""
        self._offset: int | None = None
        self._problem: str | None = None

    async def run(self) -> None:
        """Polls until it is cancelled."""
        failures, seconds = 0, POLL_SECONDS
        while True:
            try:
                await self._fetch(seconds)
            except DeliveryError as error:
                failures += 1
                conflict = isinstance(error, ConflictError)
                if conflict or error.permanent or failures >= _FAILURES_BEFORE_REPORT:
                    self._report(str(error))
                # Any answer ends an outage, but only a poll that nobody cuts off ends a conflict.
                seconds = POLL_SECONDS if conflict else 0
                pause = min(FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 16), _LONGEST_PAUSE_SECONDS)
                await asyncio.sleep(error.retry_after or pause * (_CONFLICT_FACTOR if conflict else 1))
            else:
                failures, seconds = 0, POLL_SECONDS
                self._report(None)

    async def _fetch(self, seconds: int) -> None:
        if not self.username:
            self.username = (await self._api.call_async(lambda bot: bot.get_me())).username or ""
        # The kinds are always named, since Telegram otherwise keeps whatever the token's last user chose.
        updates = await self._api.call_async(
            lambda bot: bot.get_updates(self._offset, timeout=seconds, allowed_updates=("message", "callback_query")),
            extra_seconds=seconds,
        )
        for update in updates:
            self._offset = update.update_id + 1
            self._on_update(update)

    def _report(self, problem: str | None) -> None:
        if problem != self._problem:
            self._problem = problem
            self._on_problem(problem)
