"""Follows one conversation, and keeps what the judges need for its present turn."""

from collections import deque
from collections.abc import Mapping
from datetime import datetime

from leadline.auditor.claims.effects.record import background_id
from leadline.auditor.claims.shown import MOST_SEARCHED, supplied
from leadline.auditor.claims.turn import ToolCall, Turn, shortened
from leadline.auditor.scan.past import PastConversation, PastTurn, Trigger
from leadline.bridges.base.text import head_and_tail

Delegates = Mapping[tuple[str, str], PastConversation]
"""The delegates whose record is whole, by host and name."""
_EARLIER_KEPT, _MOST_CALLS, _MOST_DEPTH = 150, 2000, 5
_OF_A_DELEGATE = 8000


class Window:
    def __init__(self, host: str, delegates: Delegates) -> None:
        self._host, self._delegates = host, delegates
        self._calls: list[ToolCall] = []
        self._start, self._whole_from = 0, 0
        self._handover: int | None = None
        """Where the latest turn that left work to a delegate or to the background starts."""
        self._followed: set[str] = set()
        self._coming: list[ToolCall] = []
        """Delegates' calls that were made after the present turn."""
        self._given: deque[str] = deque()
        self._given_size = 0
        self.prompt, self.job, self.is_for_a_person = "", "", False
        self.began: datetime | None = None
        self.shown: list[str] = []
        """What this turn was shown beside its request and its calls' results."""

    def advance(self, turn: PastTurn) -> None:
        self._forget()
        if turn.trigger in (Trigger.PERSON, Trigger.MACHINE):
            self._start, self.began, self.prompt, self.job = len(self._calls), turn.began, turn.prompt, turn.job
            self.is_for_a_person = turn.trigger is Trigger.PERSON
        elif turn.trigger is Trigger.HANDBACK:
            self._start, self.prompt = min(self._start, self._handover or 0, len(self._calls)), ""
        self._coming += self._follow(turn, 1)
        due = [call for call in self._coming if (call.at or turn.at) <= turn.at]
        self._coming = [call for call in self._coming if (call.at or turn.at) > turn.at]
        self._calls += sorted(turn.calls + due, key=lambda call: call.at or turn.at) if due else turn.calls
        if turn.delegations or any(map(background_id, turn.calls)):
            self._handover = self._start
        # Nobody knows what a reply is about whose request, or whose delegate, is not in the record.
        if self.began is None or (turn.trigger is Trigger.HANDBACK and self._handover is None):
            self._calls.append(ToolCall())
            self._whole_from = len(self._calls)
        elif turn.gap:
            self._whole_from = next(
                (at + 1 for at, call in enumerate(self._calls) if call is turn.gap), self._start + 1
            )
        self.shown = (self.shown if turn.trigger is Trigger.SAME_TURN else []) + turn.given
        for text in (turn.prompt, *turn.given, *(call.output for call in turn.calls + due)):
            self._given.append(text)
            self._given_size += len(text) + 1
        while self._given_size > MOST_SEARCHED and len(self._given) > 1:
            self._given_size -= len(self._given.popleft()) + 1

    def _forget(self) -> None:
        dropped = max(0, self._start - _EARLIER_KEPT, len(self._calls) - _MOST_CALLS)
        del self._calls[:dropped]
        self._whole_from = max(self._whole_from - dropped, int(dropped > self._start))
        self._start = max(0, self._start - dropped)
        self._handover = None if self._handover is None or self._handover < dropped else self._handover - dropped

    def _follow(self, turn: PastTurn, depth: int) -> list[ToolCall]:
        """Returns the calls of the turn's new delegates and of theirs, and marks the calls that started them."""
        calls: list[ToolCall] = []
        for call, names in turn.delegations:
            known = {name: found for name in names if (found := self._delegates.get((self._host, name)))}
            call.followed = 0 < len(known) == len(set(names)) and depth <= _MOST_DEPTH
            for name in sorted(known.keys() - self._followed) if depth <= _MOST_DEPTH else ():
                self._followed.add(name)
                # A delegate may begin with a copy of its parent's history.
                for own in (own for own in known[name].turns(lambda problem: None) if own.at >= turn.began):
                    calls += self._follow(own, depth + 1)
                    for made in own.calls:
                        made.output = head_and_tail(made.output, _OF_A_DELEGATE)
                        made.command, made.params = (shortened(t, _OF_A_DELEGATE) for t in (made.command, made.params))
                        calls.append(made)
                    # The judges read no more than the last of them, and take the turn for one with a gap.
                    del calls[: -2 * _MOST_CALLS]
        return calls

    @property
    def calls(self) -> list[ToolCall]:
        """This turn's."""
        return self._calls[self._start :]

    @property
    def has_gap(self) -> bool:
        return self._whole_from > self._start

    @property
    def has_handed_over(self) -> bool:
        return self._handover == self._start

    def turn(self, reply: str, *, with_supplied: bool = False) -> Turn:
        return Turn.model_construct(
            final_message=reply,
            tool_calls=self._calls,
            turn_from=self._start,
            prompt=self.prompt,
            supplied=supplied(reply, self._given) if with_supplied else None,
            complete=not self.has_gap,
            whole_from=self._whole_from if self.has_gap else None,
        )
