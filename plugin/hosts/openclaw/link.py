"""Sends requests to the gateway, as JSON lines in an HTTP response that stays open."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from typing import Any

from fastapi import Response
from starlette.types import Receive, Scope, Send

from leadline.bridges.base.document import Json
from leadline.bridges.channels.channel import NOT_CONNECTED

HEARTBEAT_SECONDS = 5


class LinkError(Exception):
    """The gateway did not do what was asked."""


class GatewayLink:
    """One attached shim. Make it on the server's event loop; `call` it from any other thread."""

    def __init__(self, *, shim_version: str, trusted: bool) -> None:
        self.shim_version = shim_version
        self.trusted = trusted
        """Whether the shim attached with the operator token."""
        self._loop = asyncio.get_running_loop()
        self._outgoing: asyncio.Queue[Json | None] = asyncio.Queue()
        self._waiting: dict[str, Future[Any]] = {}
        self._closed = False

    def call(self, action: str, params: Json, timeout: float) -> Any:
        """Runs one of the shim's actions and returns its result."""
        call_id = secrets.token_hex(12)
        self._waiting[call_id] = reply = Future[Any]()
        try:
            if self._closed:
                raise LinkError(NOT_CONNECTED)
            line = {"call": {"id": call_id, "action": action, "params": params}}
            self._loop.call_soon_threadsafe(self._outgoing.put_nowait, line)
            return reply.result(timeout)
        except TimeoutError:
            raise LinkError(f"the gateway did not answer within {timeout:g} s") from None
        finally:
            del self._waiting[call_id]

    def settle(self, call_id: str, result: Any, error: str | None) -> None:
        with contextlib.suppress(KeyError, InvalidStateError):
            reply = self._waiting[call_id]
            reply.set_result(result) if error is None else reply.set_exception(LinkError(error))

    def close(self) -> None:
        self._closed = True
        self._outgoing.put_nowait(None)
        for call_id in list(self._waiting):
            self.settle(call_id, None, "the gateway went away before it answered")

    async def next_line(self, state: Callable[[], Json]) -> Json | None:
        """Returns the next request, or the service's state if none comes for a while, or None once closed."""
        try:
            return await asyncio.wait_for(self._outgoing.get(), HEARTBEAT_SECONDS)
        except TimeoutError:
            return {"state": await asyncio.to_thread(state)}


class LinkResponse(Response):
    """Streams the link's lines. Unlike a `StreamingResponse`, it notices at once that the other end has gone."""

    def __init__(self, link: GatewayLink, state: Callable[[], Json], on_close: Callable[[GatewayLink], None]) -> None:
        super().__init__()
        self._link, self._state, self._on_close = link, state, on_close

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        watcher = asyncio.create_task(self._close_on_disconnect(receive))
        try:
            line: Json | None = {"state": await asyncio.to_thread(self._state)}
            headers = [(b"content-type", b"application/x-ndjson")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            while line:
                await send({"type": "http.response.body", "body": json.dumps(line).encode() + b"\n", "more_body": True})
                line = await self._link.next_line(self._state)
            await send({"type": "http.response.body"})
        finally:
            watcher.cancel()
            self._link.close()
            self._on_close(self._link)

    async def _close_on_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._link.close()
