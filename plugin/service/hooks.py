"""Answers to the gateway's hooks. A new one is a row in `Hooks.handlers` and one in the shim's contract.json."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable

from pydantic import Field

from leadline.auditor.model import Json
from leadline.plugin.service.body import Body

_SESSIONS_KEPT = 2000


class TurnContext(Body):
    agent_id: str = "main"
    session_key: str = ""
    session_id: str = ""
    run_id: str = ""


class HookCall(Body):
    event: Json = Field(default_factory=dict)
    context: TurnContext = Field(default_factory=TurnContext)
    deadline: float | None = None
    """When the shim stops waiting, in milliseconds since the epoch."""

    @property
    def abandoned(self) -> bool:
        return self.deadline is not None and time.time() * 1000 > self.deadline


class Hooks:
    def __init__(self, briefing: Callable[[str], str]) -> None:
        self._briefing = briefing
        self._told: OrderedDict[str, tuple[TurnContext, str]] = OrderedDict()
        self._lock = threading.Lock()
        self.handlers: dict[str, Callable[[HookCall], Json | None]] = {
            "before_prompt_build": self._brief,
            "after_compaction": self._forget,
        }

    def _brief(self, call: HookCall) -> Json | None:
        """Each session hears a briefing once, until it changes or the session forgets it."""
        turn = call.context
        text = self._briefing(turn.agent_id)
        if call.abandoned:
            return None
        with self._lock:
            earlier, earlier_text = self._told.pop(turn.session_key, (turn, ""))
            # A retry builds the same run's prompt again, and needs the same text again.
            known = text == earlier_text and earlier.session_id == turn.session_id and earlier.run_id != turn.run_id
            self._told[turn.session_key] = (earlier if known else turn, text)
            if len(self._told) > _SESSIONS_KEPT:
                self._told.popitem(last=False)
        return {"prependContext": text} if text and not known else None

    def _forget(self, call: HookCall) -> None:
        with self._lock:
            self._told.pop(call.context.session_key, None)
