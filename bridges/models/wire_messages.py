"""Translates requests and replies to and from pydantic-ai's messages."""

import contextlib
import json
from dataclasses import replace

from pydantic_ai import messages as wire

from leadline.bridges.base.files import json_or_none
from leadline.bridges.models.base import ModelCall, ModelMessage, ModelRequest


def history(request: ModelRequest, model: str) -> list[wire.ModelMessage]:
    messages: list[wire.ModelMessage] = []
    pending: list[wire.ModelRequestPart] = [wire.SystemPromptPart(request.system)] if request.system else []
    for message in request.messages:
        if message.role == "user":
            pending.append(wire.UserPromptPart(message.text))
        elif message.role == "tool":
            pending.append(wire.ToolReturnPart(message.calls[0].tool, message.text, message.calls[0].id))
        else:
            messages += [*([wire.ModelRequest(pending)] if pending else []), _response(message, model)]
            pending = []
    return [*messages, wire.ModelRequest(pending)]


def reasoning_in(response: wire.ModelResponse, model: str) -> str:
    """Returns the response without its text and arguments, or "" if nothing would be left to send back."""
    thinking = [part for part in response.parts if isinstance(part, wire.ThinkingPart) and part.id != "content"]
    if not thinking and not any(call.provider_details for call in response.tool_calls):
        return ""
    bare = replace(response, parts=[*thinking, *(replace(call, args=None) for call in response.tool_calls)])
    return json.dumps({"model": model, "response": wire.ModelMessagesTypeAdapter.dump_python([bare], mode="json")})


def _response(message: ModelMessage, model: str) -> wire.ModelResponse:
    kept = wire.ModelResponse([])
    with contextlib.suppress(ValueError, LookupError):
        if message.reasoning and (stored := json.loads(message.reasoning))["model"] == model:
            (found,) = wire.ModelMessagesTypeAdapter.validate_python(stored["response"])
            kept = found if isinstance(found, wire.ModelResponse) else kept
    parts: list[wire.ModelResponsePart] = [part for part in kept.parts if isinstance(part, wire.ThinkingPart)]
    parts += [wire.TextPart(message.text)] if message.text else []
    for position, call in enumerate(message.calls):
        signed = next(iter(kept.tool_calls[position:]), wire.ToolCallPart(call.tool))
        parts.append(replace(signed, tool_name=call.tool, args=call.arguments, tool_call_id=call.id))
    return replace(kept, parts=parts)


def calls_in(response: wire.ModelResponse) -> tuple[ModelCall, ...]:
    return tuple(ModelCall(part.tool_call_id, part.tool_name, _arguments(part.args)) for part in response.tool_calls)


def text_in(event: object) -> str:
    if isinstance(event, wire.PartStartEvent) and isinstance(event.part, wire.TextPart):
        return event.part.content
    if isinstance(event, wire.PartDeltaEvent) and isinstance(event.delta, wire.TextPartDelta):
        return event.delta.content_delta
    return ""


def _arguments(sent: str | dict[str, object] | None) -> dict[str, object] | str:
    if not isinstance(sent, str):
        return sent or {}
    parsed = json_or_none(sent or "{}", strict=False)
    return parsed if isinstance(parsed, dict) else sent
