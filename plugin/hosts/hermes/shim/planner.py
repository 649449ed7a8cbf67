"""Answers `/planner`. Hermes gives a command only its words, so the chat is noted when the message comes in."""

import asyncio
from collections.abc import Awaitable
from contextvars import ContextVar
from typing import Any

from . import internals
from .connection import NO_ANSWER, send

# The gateway handles each message in a task of its own. The chat decides only what may be shown there.
_chat: ContextVar[dict[str, str] | None] = ContextVar("leadline_chat", default=None)


def note_chat(event: Any, **_: Any) -> None:
    _chat.set(None)
    source = event.source
    alone_with = source.user_id if source.chat_type == "dm" else None
    _chat.set({"platform": source.platform.value, "chatId": source.chat_id or "", "aloneWith": alone_with or ""})


def planner(ctx: Any, words: str) -> str | Awaitable[str]:
    place = _chat.get() or {"platform": "cli" if internals.is_in_the_terminal(ctx) else ""}

    def answer() -> str:
        return str(send("planner", place=place, text=words).get("text") or NO_ANSWER)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return answer()
    # Waiting on the gateway's loop would hold up every chat.
    return asyncio.to_thread(answer)
