"""The `Model` interface, with its requests and replies."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from leadline.bridges.base.deadline import unless_cancelled

Mode = Literal["native", "json", "small"]
"""Native tool calls; one JSON action a step; or that with a short prompt and few tools."""
ErrorKind = Literal["temporary", "permanent", "too_long", "no_tools"]

_PAUSES_SECONDS = (0.5, 1, 2, 4, 8)
_LONGEST_PAUSE_SECONDS = 120


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool = False
    """The tool declares that it changes nothing."""


@dataclass(frozen=True)
class ModelCall:
    id: str
    tool: str
    arguments: dict[str, Any] | str
    """Text when the model sent something that is not a JSON object."""


@dataclass(frozen=True)
class ModelMessage:
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ModelCall, ...] = ()
    """The calls that an assistant makes, or the one that a tool answers."""
    reasoning: str = ""
    """What `ModelReply.reasoning` held when the assistant said this."""


@dataclass(frozen=True)
class ModelRequest:
    system: str
    messages: Sequence[ModelMessage]
    tools: Sequence[ToolSpec] = ()
    schema: dict[str, Any] | None = None
    """The JSON that the reply should be, for hosts that can enforce it."""
    max_tokens: int | None = None
    is_cancelled: Callable[[], bool] = lambda: False
    on_text: Callable[[str], None] = lambda piece: None
    on_retry: Callable[[str, float], None] = lambda reason, seconds: None
    """Called before the pause that precedes another attempt. Any text that had streamed is void."""


@dataclass(frozen=True)
class ModelReply:
    text: str
    calls: tuple[ModelCall, ...] = ()
    tokens: int = 0
    """Input and output together. Zero if the host does not say."""
    cost: float | None = None
    """In US dollars, if the price is known."""
    reasoning: str = ""
    """The model's thinking and signatures, which some hosts need back unchanged. Only the same model can read it."""
    is_cut_off: bool = False
    """It reached the limit on tokens, so its text and its last call may be incomplete."""


class ModelError(Exception):
    def __init__(self, reason: str, kind: ErrorKind = "permanent", retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.kind, self.retry_after = kind, retry_after


def tokens_in(text: str) -> int:
    """Estimates tokens without a tokenizer. Counting bytes allows for scripts that cost more than Latin."""
    return (len(text.encode(errors="replace")) + 3) // 4


class Model(ABC):
    name: str
    mode: Mode = "native"
    context_tokens: int = 32_000
    """The most that a prompt should take."""

    @abstractmethod
    def attempt(self, request: ModelRequest) -> ModelReply:
        """Calls the model once. Raises ModelError or CancelledError."""

    def ask(self, request: ModelRequest) -> ModelReply:
        """Calls the model, and tries again after rate limits, outages and garbled replies."""
        for pause in _PAUSES_SECONDS:
            try:
                return self.attempt(request)
            except ModelError as error:
                if error.kind != "temporary":
                    raise
                seconds = pause if error.retry_after is None else min(error.retry_after, _LONGEST_PAUSE_SECONDS)
                request.on_retry(str(error), seconds)
            unless_cancelled(partial(time.sleep, max(0, seconds)), request.is_cancelled)
        return self.attempt(request)

    def complete(self, prompt: str, *, max_tokens: int | None = None) -> str:
        reply = self.ask(ModelRequest("", [ModelMessage("user", prompt)], max_tokens=max_tokens))
        if reply.is_cut_off:
            raise ModelError(f"{self.name}: its reply was cut off at the limit on tokens")
        return reply.text

    def embed(self, texts: Sequence[str]) -> list[list[float]] | None:
        """Returns one vector for each text, or None if the host offers none."""
        return None
