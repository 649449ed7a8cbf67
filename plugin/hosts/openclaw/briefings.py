"""Decides when a session is briefed. The gateway keeps no injected text, so each briefing lasts one turn."""

import threading
from collections import OrderedDict

from leadline.auditor.reports.briefing import OPEN_INCIDENTS
from leadline.plugin.hosts.openclaw.events import HookCall
from leadline.plugin.hosts.openclaw.turns import TurnContext

_SESSIONS_KEPT = 2000


class Briefings:
    def __init__(self) -> None:
        self._told: OrderedDict[str, tuple[TurnContext, str]] = OrderedDict()
        self._lock = threading.Lock()

    def tell(self, call: HookCall, text: str) -> str:
        """Returns the briefing if it is new to the session or lists an open incident, and otherwise nothing."""
        turn = call.context
        if call.abandoned:
            return ""
        with self._lock:
            earlier, earlier_text = self._told.pop(turn.session_key, (turn, ""))
            # A retry builds the same run's prompt again, and needs the same text again.
            known = text == earlier_text and earlier.session_id == turn.session_id and earlier.run_id != turn.run_id
            self._told[turn.session_key] = (earlier if known else turn, text)
            if len(self._told) > _SESSIONS_KEPT:
                self._told.popitem(last=False)
        return "" if known and OPEN_INCIDENTS not in text else text

    def forget(self, call: HookCall) -> None:
        with self._lock:
            self._told.pop(call.context.session_key, None)
