"""The first pass over a history. It judges nothing, but learns what a turn's own conversation cannot tell."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from leadline.auditor.claims.effects.receipts import receipts_of
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.records.acts import CHANGES
from leadline.auditor.scan.past import PastConversation, Trigger
from leadline.bridges.base.text import head_and_tail

_KEPT_OF_A_KIND, _RETURNED, _TEXT_KEPT = 3000, 40, 400
_REPORTS = "reports"
Entries = dict[str, list[tuple[datetime, str]]]
"""By act, the time and the JSON of each call. Under `_REPORTS`, what was told to a chat without being asked."""


@dataclass
class Survey:
    keys: list[int] = field(default_factory=list)
    """Those of the replies that are in the period."""
    work: Entries = field(default_factory=lambda: defaultdict(list))
    problem: str = ""
    is_whole: bool = True
    """It has a turn, and no gap."""

    def complain(self, problem: str) -> None:
        self.problem, self.is_whole = self.problem or problem, False


def survey(effects: Mapping[str, Effects], since: datetime | None, conversation: PastConversation) -> Survey:
    found, has_turns = Survey(), False
    for turn in conversation.turns(found.complain):
        has_turns, found.is_whole = True, found.is_whole and turn.gap is None
        if turn.reply and (since is None or turn.at >= since):
            found.keys.append(turn.key)
        if not conversation.remembers:
            continue
        told = [*turn.posted, turn.reply * (turn.trigger is not Trigger.PERSON and not conversation.name)]
        found.work[_REPORTS] += [(turn.at, text[:_TEXT_KEPT]) for text in told if text]
        for call in turn.calls:
            for act in _changes(RecordedCall(0, call, effects[conversation.host])):
                found.work[act].append((call.at or turn.at, _shortened(call)))
        _trim(found.work)
    found.is_whole &= has_turns
    return found


def _changes(call: RecordedCall) -> set[str]:
    receipts = [] if call.role is CallRole.READ else receipts_of(call)
    return {act.value for receipt in receipts if receipt.is_attempt for act in receipt.acts & CHANGES}


def _shortened(call: ToolCall) -> str:
    texts = {name: head_and_tail(getattr(call, name), _TEXT_KEPT) for name in ("command", "params", "output")}
    return call.model_copy(update=texts).model_dump_json(exclude_defaults=True)


def _trim(entries: Entries, beyond: float = 1.5) -> None:
    for kind, some in entries.items():
        if len(some) > beyond * _KEPT_OF_A_KIND:
            entries[kind] = sorted(set(some))[-_KEPT_OF_A_KIND:]


class OtherWork:
    """What one agent changed and reported, in all its chats and jobs. Only the latest of each kind are kept."""

    def __init__(self) -> None:
        self._entries: Entries = defaultdict(list)

    def add(self, entries: Entries) -> None:
        for kind, some in entries.items():
            self._entries[kind] += some
        _trim(self._entries)

    def sort(self) -> None:
        """Must come between the last `add` and the first question."""
        _trim(self._entries, 0)

    def calls(self, before: datetime, act: str, words: Collection[str]) -> list[ToolCall]:
        """Returns the latest earlier calls for an act, and the latest of those with one of the words."""
        entries = self._entries.get(act, [])
        earlier = entries[: bisect_left(entries, (before, ""))]
        telling = [entry for entry in earlier if any(word in entry[1].lower() for word in sorted(words)[:8])]
        return [ToolCall.model_validate_json(doc) for _, doc in sorted({*earlier[-_RETURNED:], *telling[-_RETURNED:]})]

    def reports(self, after: datetime, until: datetime) -> list[tuple[datetime, str]]:
        return [(at, text) for at, text in self._entries.get(_REPORTS, []) if after < at <= until]
