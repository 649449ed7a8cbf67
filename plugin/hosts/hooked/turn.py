"""Takes a hooked host's turn through the gate. A hook's process may end after one event, so all state is stored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from leadline.auditor.claims.turn import ToolCall, condense
from leadline.auditor.gate.gate import Gate
from leadline.auditor.gate.host import Answer, Host
from leadline.auditor.records.reply import Speaker
from leadline.plugin.app.app import App
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.hooked.bookmark import Bookmark
from leadline.plugin.hosts.hooked.host import HookedHost

_MOST_CALLS = 2000


@dataclass(frozen=True)
class TurnEnd:
    challenge: str | None = None
    """For the agent, which is to answer again."""
    correction: str | None = None
    """For the user, with the answer."""


class HookedGate:
    def __init__(self, app: App, host: HookedHost) -> None:
        self._app, self._host = app, host
        self._gate = Gate(host.auditor(app), Host())

    def bookmark(self, session: str) -> Bookmark | None:
        return Bookmark.model_validate_json(stored) if (stored := self._gate.bookmark(session)) else None

    def take_in(
        self,
        speaker: Speaker,
        request: tuple[str, datetime | None] | None,
        calls: Sequence[ToolCall | None],
        bookmark: Bookmark,
        reported: Collection[str] = (),
    ) -> None:
        """Stores calls of the speaker's run, whose `request` has its words and time. Without one they are history."""
        if request:
            self._gate.begin_turn(speaker, request[0], at=request[1])
        kept = [None] * (len(calls) > _MOST_CALLS) + [call and condense(call) for call in calls[-_MOST_CALLS:]]
        self._gate.catch_up(speaker, kept, bookmark.model_dump_json(), is_history=not request, reported=reported)

    def close(self, speaker: Speaker, answer: Answer, *, may_challenge: bool) -> TurnEnd:
        # Missing calls were marked where they are missing, so the gate need not look for any.
        answer = replace(answer, call_ids=(), revision="sure" if may_challenge else "too late")
        challenge = self._gate.on_answer(speaker, answer)
        health.note_heard(str(self._app.home), self._host.name)
        return TurnEnd(challenge) if challenge else self.give_up_asking(speaker)

    def has_objected(self, speaker: Speaker) -> bool:
        return self._gate.has_objected(speaker)

    def give_up_asking(self, speaker: Speaker) -> TurnEnd:
        return TurnEnd(correction=self._gate.correction_to_show(speaker.run))
