"""Calls a model on an OpenAI-compatible or Anthropic host, through pydantic-ai. This module is slow to import."""

import asyncio
import contextlib
from collections.abc import Coroutine, Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import exceptions
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as WireModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from leadline.bridges.base.deadline import POLL_SECONDS, CancelledError, in_background
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line
from leadline.bridges.models import wire_messages
from leadline.bridges.models.base import Model, ModelError, ModelReply, ModelRequest
from leadline.bridges.models.lenient import LenientClient
from leadline.bridges.models.providers import Provider

_SILENCE_SECONDS, _CONNECT_SECONDS, _SIDE_CALL_SECONDS = 600, 10, 30
_CONTEXT_TOKENS = {"native": 32_000, "json": 32_000, "small": 2_500}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TEMPORARY_STATUSES = (408, 409, 425, 429)
_MOST_REPLY_CHARACTERS = 2_000_000


class HostedModel(Model):
    def __init__(self, provider: Provider) -> None:
        self._provider, self._key = provider, provider.key()
        self._bases, self._dropped = _bases(provider), set[str]()
        # A proxy would not reach this machine's loopback.
        self._use_proxy = urlsplit(provider.host).hostname not in _LOOPBACK
        if provider.key_env and not self._key:
            raise LeadlineError(f"{provider.name} needs its key in the variable {provider.key_env}, which is not set.")
        self._model = provider.model or self._only_model()
        self.name, self.mode = f"{provider.name}/{self._model}", provider.mode
        self.context_tokens = provider.context_tokens or _CONTEXT_TOKENS[provider.mode]

    def attempt(self, request: ModelRequest) -> ModelReply:
        for base in self._bases:
            try:
                reply = _run_to_end(self._unless_cancelled(request, base))
            except CancelledError:
                raise
            except Exception as error:
                if getattr(error, "status_code", None) in (404, 405) and base != self._bases[-1]:
                    continue
                raise self._as_model_error(error) from None
            self._bases = [base]
            break
        return reply

    def embed(self, texts: Sequence[str]) -> list[list[float]] | None:
        if not self._provider.embedding_model or self._provider.api != "openai":
            return None
        body = {"model": self._provider.embedding_model, "input": [mask(text) for text in texts]}
        rows = self._side_call("embeddings", body)
        try:
            vectors = [list(map(float, row["embedding"])) for row in sorted(rows, key=lambda row: row.get("index", 0))]
        except (LookupError, TypeError, ValueError):
            return None
        return vectors if len(vectors) == len(texts) else None

    def offered(self) -> list[str]:
        """Returns the names of the models that the host lists, which may be none."""
        return [str(row["id"]) for row in self._side_call("models", seconds=_CONNECT_SECONDS) if "id" in row]

    def _only_model(self) -> str:
        names = self.offered()
        if len(names) == 1:
            return names[0]
        offered = f" It offers {one_line(', '.join(names), 400)}." if names else ""
        raise LeadlineError(
            f"Choose a model: leadline kernel providers use {self._provider.name} --model NAME.{offered}"
        )

    def _side_call(self, path: str, body: object = None, seconds: float = _SIDE_CALL_SECONDS) -> list[dict[str, Any]]:
        """Calls an endpoint other than chat. Returns the `data` of the reply, or nothing if the host lacks it."""
        headers, prefix = {"authorization": f"Bearer {self._key}"} if self._key else {}, ""
        if self._provider.api == "anthropic":
            headers, prefix = {"x-api-key": self._key or "", "anthropic-version": "2023-06-01"}, "v1/"
        with httpx2.Client(headers=headers, timeout=seconds, trust_env=self._use_proxy) as client:
            for base in self._bases:
                with contextlib.suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
                    reply = client.request("POST" if body else "GET", f"{base}/{prefix}{path}", json=body)
                    return [dict(row) for row in reply.raise_for_status().json()["data"]]
        return []

    async def _unless_cancelled(self, request: ModelRequest, base: str) -> ModelReply:
        task = asyncio.create_task(self._stream(request, base))
        while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
            if request.is_cancelled():
                task.cancel()
                await asyncio.wait([task])
                raise CancelledError
        return task.result()

    async def _stream(self, request: ModelRequest, base: str) -> ModelReply:
        tools = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in request.tools
        ]
        timeout = httpx2.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS)
        async with LenientClient(timeout=timeout, trust_env=self._use_proxy) as client:
            client.dropped, length = self._dropped, 0
            async with model_request_stream(
                self._wire_model(client, base),
                wire_messages.history(request, self.name),
                model_settings=self._settings(request),
                model_request_parameters=ModelRequestParameters(function_tools=tools),
            ) as stream:
                async for event in stream:
                    if piece := wire_messages.text_in(event):
                        request.on_text(piece)
                    if (length := length + len(piece)) > _MOST_REPLY_CHARACTERS:
                        raise ValueError("the reply does not end")
                response = stream.get()
        return ModelReply(
            response.text or "",
            wire_messages.calls_in(response),
            response.usage.input_tokens + response.usage.output_tokens,
            self._cost(response),
            wire_messages.reasoning_in(response, self.name),
            is_cut_off=response.finish_reason == "length",
        )

    def _wire_model(self, client: httpx2.AsyncClient, base: str) -> WireModel:
        # Without a key of ours, the SDKs would send the one in their own variable to this host.
        key = self._key or "none"
        if self._provider.api == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AsyncAnthropic(base_url=base, api_key=key, http_client=client, max_retries=0)
            return AnthropicModel(self._model, provider=AnthropicProvider(anthropic_client=anthropic))
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = AsyncOpenAI(base_url=base, api_key=key, http_client=client, max_retries=0)
        return OpenAIChatModel(self._model, provider=OpenAIProvider(openai_client=openai))

    def _settings(self, request: ModelRequest) -> ModelSettings:
        settings, extra = ModelSettings(), dict[str, object]()
        if self.mode == "small":
            settings["temperature"] = 0
        if request.max_tokens and (self._provider.api == "anthropic" or "//api.openai.com" in self._provider.host):
            settings["max_tokens"] = request.max_tokens
        elif request.max_tokens:
            extra["max_tokens"] = request.max_tokens  # Other hosts know only the older name.
        if request.schema and self._provider.api == "openai":
            extra["response_format"] = {"type": "json_schema", "json_schema": {"name": "act", "schema": request.schema}}
        if extra:
            settings["extra_body"] = extra
        return settings

    def _cost(self, response: wire.ModelResponse) -> float | None:
        prices, usage = (self._provider.input_price, self._provider.output_price), response.usage
        if prices != (None, None):
            return (usage.input_tokens * (prices[0] or 0) + usage.output_tokens * (prices[1] or 0)) / 1e6
        try:
            return float(usage.cost or response.cost().total_price)
        except (LookupError, AssertionError, ValueError):
            return None

    def _as_model_error(self, error: Exception) -> ModelError:
        status, said = getattr(error, "status_code", None), getattr(error, "body", None) or error
        said = said.get("message", said) if isinstance(said, dict) else said
        reason = f"{self.name}: " + (f"HTTP {status}: " if status else "") + one_line(mask(str(said)), 300)
        if isinstance(error, exceptions.ModelContextWindowExceededError) or status == 413:
            return ModelError(reason, "too_long")
        if status in (401, 403):
            variable = self._provider.key_variable
            cause = (
                f"the host refused the key in {variable}" if self._key else f"no key was sent: {variable} is not set"
            )
            return ModelError(f"{reason} ({cause})")
        if status == 400 and "support" in reason and "tool" in reason:
            return ModelError(reason, "no_tools")
        refused = status is not None and 400 <= status < 500 and status not in _TEMPORARY_STATUSES
        if refused or isinstance(error, exceptions.ModelQuotaExceededError):
            return ModelError(reason)
        seconds = getattr(error, "retry_after", None)
        retry_after = float(seconds) if isinstance(seconds, int | float) else None
        return ModelError(reason if status else f"{reason} ({self._provider.host})", "temporary", retry_after)


def _run_to_end(call: Coroutine[Any, Any, ModelReply]) -> ModelReply:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return in_background(lambda: asyncio.run(call)).result()  # A thread can run only one loop.
    return asyncio.run(call)


def _bases(provider: Provider) -> list[str]:
    """Returns the base addresses to try, likeliest first, because people give a host with or without /v1."""
    host = provider.host
    if provider.api == "anthropic":
        return [host.removesuffix("/v1")]
    if host.endswith("/v1"):
        return [host]
    return [host, f"{host}/v1"] if urlsplit(host).path else [f"{host}/v1", host]
