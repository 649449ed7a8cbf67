"""An HTTP client that evens out the ways in which hosts that call themselves OpenAI-compatible differ."""

import json
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

# Some hosts send only one of the first three. A call that broke off is told by its JSON.
_ENDING = re.compile(rb'data: ?\[DONE\]|"finish_reason": ?"\w|"completion_tokens"|"tool_calls": ?\[\{')
_REFUSED = (400, 422, 501)
# Options that the request can do without, and the words by which a host complains of each.
_OPTIONAL = {
    "stream_options": ("stream",),
    "stream": ("stream",),
    "response_format": ("response_format", "schema"),
}


class LenientClient(httpx2.AsyncClient):
    """Drops the options that a host refuses, and turns a whole reply into the stream that callers expect."""

    dropped: set[str]
    """Options that this host has refused. The caller keeps the set from one client to the next."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if not request.url.path.endswith("/chat/completions"):
            return await super().send(request, **options)
        body = json.loads(request.content)
        while True:
            sent = {key: value for key, value in body.items() if key not in self.dropped}
            response = await super().send(_with_body(request, sent), **options)
            if response.status_code not in _REFUSED:
                break
            complaint = (await response.aread()).decode(errors="replace").lower()
            refused = [key for key, words in _OPTIONAL.items() if key in sent and any(w in complaint for w in words)]
            if not refused:
                break
            self.dropped.add(refused[0])
        if response.status_code != 200:
            return response
        if "event-stream" in response.headers.get("content-type", ""):
            if isinstance(response.stream, httpx2.AsyncByteStream) and "content-encoding" not in response.headers:
                response.stream = _WholeStream(response.stream)
            return response
        content = _as_stream(await response.aread())
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=content, request=request)


class _WholeStream(httpx2.AsyncByteStream):
    """Fails if the host hangs up without saying that the reply is over, so that half of one is not taken for all."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        recent, has_ended = b"", False
        async for chunk in self._stream:
            recent = recent[-64:] + chunk
            has_ended = has_ended or bool(_ENDING.search(recent))
            yield chunk
        if not has_ended:
            raise httpx2.RemoteProtocolError("the reply broke off")

    async def aclose(self) -> None:
        await self._stream.aclose()


def _with_body(request: httpx2.Request, body: dict[str, Any]) -> httpx2.Request:
    headers = {name: value for name, value in request.headers.items() if name != "content-length"}
    content = json.dumps(body).encode()
    return httpx2.Request("POST", request.url, headers=headers, content=content, extensions=request.extensions)


def _as_stream(raw: bytes) -> bytes:
    try:
        whole = json.loads(raw)
        message = whole["choices"][0]["message"]
        calls = [_streamed_call(index, call) for index, call in enumerate(message.get("tool_calls") or [])]
    except (ValueError, LookupError, TypeError, AttributeError):
        return raw  # A stream under another content type, or nonsense that the caller will report.
    delta = message | {"role": "assistant", "tool_calls": calls or None}
    choice = {"index": 0, "delta": delta, "finish_reason": whole["choices"][0].get("finish_reason") or "stop"}
    if not isinstance(usage := whole.get("usage"), dict) or not {"prompt_tokens", "completion_tokens"} <= usage.keys():
        whole.pop("usage", None)
    chunk = whole | {"object": "chat.completion.chunk", "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


def _streamed_call(index: int, call: dict[str, Any]) -> dict[str, Any]:
    arguments = call["function"].get("arguments")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return call | {"index": index, "type": "function", "function": call["function"] | {"arguments": text}}
