"""Calls the Bot API with a time limit, and turns every failure into a DeliveryError that does not hold the token."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable
from datetime import timedelta
from http import HTTPStatus
from typing import TYPE_CHECKING, TypeVar

from leadline.bridges.base import secrets
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.bridges.channels.channel import DeliveryError
from leadline.bridges.http.unlogged import unlogged

if TYPE_CHECKING:
    from ssl import SSLContext

    from httpx import Response
    from telegram import Bot

CALL_SECONDS = 20.0
_DEFAULT_ROOT = "https://api.telegram.org"
_LOST_TOPIC = ("thread not found", "topic_closed", "topic_deleted")
_TOKEN = re.compile(r"\d+:[\w-]+")

T = TypeVar("T")


class ChatMovedError(DeliveryError):
    def __init__(self, chat_id: str) -> None:
        super().__init__(f"The Telegram chat moved to {chat_id}.")
        self.chat_id = chat_id


class TopicLostError(DeliveryError):
    """The forum topic was closed or deleted."""


class ConflictError(DeliveryError):
    """Another program takes this bot's updates."""


@functools.cache
def _ssl_context() -> "SSLContext":
    # Loading the certificates costs more than a call does.
    import httpx

    return httpx.create_ssl_context()


class BotApi:
    def __init__(self, token: str, root: str | None) -> None:
        self._token = token.strip()
        self._root = (root or _DEFAULT_ROOT).strip().rstrip("/")
        if not self._token:
            raise LeadlineError("telegram.botToken is empty; set it to the token from @BotFather.")
        if not self._root.lower().startswith(("http://", "https://")):
            raise LeadlineError("telegram.apiRoot must start with https:// or http://.")
        secrets.remember(self._token)

    def call(self, action: Callable[["Bot"], Awaitable[T]]) -> T:
        return asyncio.run(self.call_async(action))

    async def call_async(self, action: Callable[["Bot"], Awaitable[T]], extra_seconds: float = 0) -> T:
        """Returns the result of `action`, or raises DeliveryError."""
        from telegram import Bot
        from telegram.request import HTTPXRequest

        status = 0

        # The library raises the same error for 401 and 404, and does not say which it got.
        async def note_status(response: "Response") -> None:
            nonlocal status
            status = response.status_code

        try:
            with unlogged():
                options = {"verify": _ssl_context(), "event_hooks": {"response": [note_status]}}
                request = HTTPXRequest(connect_timeout=CALL_SECONDS, read_timeout=CALL_SECONDS, httpx_kwargs=options)
                async with request, asyncio.timeout(CALL_SECONDS + extra_seconds):
                    bot = Bot(self._token, f"{self._root}/bot", request=request, get_updates_request=request)
                    return await action(bot)
        except Exception as error:
            failure = self._translate(error, status)
        # Raised out here so that the original, which may hold the token, is not even its context.
        raise failure

    def _translate(self, error: Exception, status: int) -> DeliveryError:
        from telegram import error as errors

        said = one_line(secrets.mask(str(error).replace(self._token, secrets.MASK)), 200).rstrip(":.")
        match error:
            case errors.ChatMigrated():
                return ChatMovedError(str(error.new_chat_id))
            case errors.RetryAfter():
                wait = error.retry_after
                seconds = wait.total_seconds() if isinstance(wait, timedelta) else float(wait)
                return DeliveryError(f"Telegram asks for a pause of {seconds:.0f} s.", retry_after=seconds)
            case errors.InvalidToken() if status == HTTPStatus.NOT_FOUND:
                # Telegram's own 404 is for a token so malformed that the address names no bot.
                odd = "" if _TOKEN.fullmatch(self._token) else " Also, telegram.botToken is not of the form 123:ABC."
                return DeliveryError(f"The Bot API was not found (404); check telegram.apiRoot and any proxy.{odd}")
            case errors.InvalidToken():
                return DeliveryError("Telegram rejected the bot token; check telegram.botToken.", permanent=True)
            case errors.Conflict():
                return ConflictError(
                    "Another program takes this Telegram bot's updates, so commands and buttons do not arrive. "
                    "Give Leadline a bot of its own, not the gateway's."
                )
            case errors.BadRequest() if any(sign in said.lower() for sign in _LOST_TOPIC):
                return TopicLostError(f"Telegram refused: {said}.", permanent=True)
            case errors.Forbidden() | errors.BadRequest():
                advice = "Check telegram.chatId, and that the bot was started or added there."
                return DeliveryError(f"Telegram refused: {said}. {advice}", permanent=True)
            case errors.TimedOut() | TimeoutError():
                return DeliveryError("Telegram did not answer in time.")
        return DeliveryError(f"Telegram is unavailable: {said or type(error).__name__}.")
