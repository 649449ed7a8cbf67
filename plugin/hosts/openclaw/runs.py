"""Remembers the gateway's latest runs, because only a run's first hook gives all of its details."""

from dataclasses import dataclass, field

from leadline.auditor.gate.gate import Gate, is_same_text
from leadline.auditor.gate.host import Answer
from leadline.auditor.records.reply import Speaker
from leadline.plugin.hosts.openclaw.turns import TurnContext

_KEPT = 200


@dataclass
class GatewayRun:
    gate: Gate
    turn: TurnContext
    speaker: Speaker
    said: list[str] = field(default_factory=list)
    """Its closing answers, and the messages that it sent with a tool."""
    unseen: Answer | None = None
    """A closing answer that may be private. It is judged if it turns out to be delivered."""
    refused: set[str] = field(default_factory=set)
    """The calls that Leadline itself blocked."""
    told: set[tuple[str, str]] = field(default_factory=set)
    """Each hook and call so far. Under Codex, both hooks fire twice for a tool of the gateway's."""
    is_closing_private: bool = False
    has_closed: bool = False
    has_ended: bool = False

    def is_repeat(self, hook: str, call_id: str) -> bool:
        was_told = bool(call_id) and (hook, call_id) in self.told
        self.told.add((hook, call_id))
        return was_told


class GatewayRuns:
    def __init__(self) -> None:
        self._runs: dict[tuple[str, str], GatewayRun] = {}

    def get(self, session: str, run_id: str) -> GatewayRun | None:
        return self._runs.get((session, run_id))

    def add(self, run: GatewayRun) -> GatewayRun:
        self._runs[run.turn.session_key, run.turn.run_id] = run
        for oldest in list(self._runs)[:-_KEPT]:
            self._runs.pop(oldest, None)
        return run

    def with_id(self, run_id: str) -> GatewayRun | None:
        return next((run for run in self._latest_first() if run_id and run.turn.run_id == run_id), None)

    def going_on_in(self, session: str) -> GatewayRun | None:
        latest = next((run for run in self._latest_first() if run.turn.session_key == session), None)
        return latest if latest and not latest.has_ended else None

    def that_said(self, text: str) -> GatewayRun | None:
        return next((run for run in self._latest_first() if any(is_same_text(one, text) for one in run.said)), None)

    def _latest_first(self) -> list[GatewayRun]:
        return list(self._runs.values())[::-1]
