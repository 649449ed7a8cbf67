"""Builds turns from a history's events. An importer only says what each event was."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from leadline.auditor.claims.turn import ToolCall, shortened
from leadline.auditor.scan.past import Complain, PastTurn, Trigger, key_of
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import head_and_tail
from leadline.plugin.hosts.history.values import moment_of, status, tool_call

Events = Iterable[tuple[int, Json | None]]
"""Each with its number in the store. None stands for one that cannot be read."""
_LONGEST_TEXT, _LONGEST_IF_CROWDED, _CROWDED, _MOST_CALLS = 64_000, 4000, 4_000_000, 2000
_PICKED_UP_AGAIN, _A_NUDGE = timedelta(hours=1), 16
_TO_DO_LIST = re.compile(r"(?i)todo_?(?:write)?|task_?update|update_plan")
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class TurnBuilder:
    def __init__(self, path: Path, complain: Complain, *, has_past: bool = False) -> None:
        """With `has_past`, the events go on from others, whose calls are known."""
        self.model = ""
        self._now = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        self._complain, self._turn = complain, PastTurn(self._now, self._now)
        self._finished: list[PastTurn] = []
        self._unanswered: dict[str, tuple[str, Json]] = {}
        self._size, self._is_open, self._has_any_call, self._told = 0, False, has_past, ""

    def run(self, events: Events, read: Callable[[Json], object], unit: str = "line") -> Iterator[PastTurn]:
        """Hands each event to `read`, and yields the turns as they end."""
        for number, event in events:
            try:
                if event is None:
                    raise ValueError
                self._now = moment_of(event.get("timestamp")) or self._now
                read(event)
            except _MALFORMED:
                self._complain(f"{unit} {number:,} is torn or too large; the rest was read")
                self.gap()
            yield from self._finished
            self._finished.clear()
        self.close(even_if_silent=bool(self._is_open or self._turn.calls or self._turn.posted))
        yield from self._finished

    @property
    def is_open(self) -> bool:
        """Whether a turn has begun, and has no closing answer yet."""
        return self._is_open and not self._turn.reply

    def asked(self, prompt: str, trigger: Trigger = Trigger.PERSON, job: str = "") -> None:
        """Begins a turn. After one that was cut off a moment ago, "go on" takes over its calls."""
        turn = self._turn
        follows = self.is_open and trigger is Trigger.PERSON and not turn.job and self._now - turn.at < _PICKED_UP_AGAIN
        goes_on = follows and (len(prompt) <= _A_NUDGE or not turn.calls)
        self.close(even_if_silent=self._is_open and not goes_on)
        if follows and not goes_on:
            # The reply may be about either request, so the first one's calls neither prove nor disprove it.
            self.gap()
        turn = self._turn
        turn.began = turn.began if self._is_open else self._now
        turn.given += [turn.prompt] * bool(turn.prompt)
        turn.trigger, turn.prompt, turn.job = trigger, head_and_tail(prompt, _LONGEST_TEXT), job
        turn.at, self._is_open, self._told = self._now, True, ""

    def handed_back(self, text: str = "") -> None:
        """Notes that a delegate or a background command reported its end."""
        self.close()
        self.given(text)
        if not self._is_open:
            self._turn.trigger = Trigger.HANDBACK

    def given(self, text: str) -> None:
        if text and self._size < _CROWDED:
            self._turn.given.append(self._fitted(text))

    def posted(self, text: str) -> None:
        self._turn.posted.append(text[:_LONGEST_IF_CROWDED])

    def gap(self) -> None:
        """Notes that calls may be missing here. A call of which nothing is known stands for them."""
        self.close()
        self._turn.gap = ToolCall.model_validate({"at": self._now})
        self._turn.calls.append(self._turn.gap)

    def summarised(self, text: str) -> None:
        """Takes the summary of a compaction. If the history begins with one, the work that it tells of is missing."""
        self.given(text)
        if not self._has_any_call:
            self.gap()

    def narrated(self, text: str) -> None:
        """Takes words that a call follows. They join the closing answer if only the to-do list changes after them."""
        self._told = f"{self._told}\n\n{text}".strip()

    def called(self, call_id: object, name: object, params: Json) -> None:
        self.narrated(self._turn.reply)
        self._go_on(name)
        self._unanswered[str(call_id)] = str(name or ""), params

    def request_of(self, call_id: object) -> tuple[str, Json]:
        """Returns the name and the arguments of a call whose result has come. Both are empty if it is not known."""
        return self._unanswered.pop(str(call_id), ("", {}))

    def add(self, call: ToolCall, delegates: Iterable[str] | None = None) -> None:
        self._go_on(call.name)
        turn, call.at = self._turn, self._now
        call.command, call.params = (self._fitted(text, shortened) for text in (call.command, call.params))
        call.output = self._fitted(call.output)
        turn.calls.append(call)
        turn.delegations += [] if delegates is None else [(call, list(delegates))]
        if len(turn.calls) > 2 * _MOST_CALLS:
            # The judges read no more than the last of them, and take the turn for one with a gap.
            del turn.calls[: _MOST_CALLS - 1]

    def _go_on(self, tool: object) -> None:
        """A call after some words shows that they were no closing answer."""
        self._turn.reply, self._turn.at, self._is_open = "", self._now, True
        self._has_any_call = True
        self._told *= bool(_TO_DO_LIST.fullmatch(str(tool)))

    def _fitted(self, text: str, cut: Callable[[str, int], str] = head_and_tail) -> str:
        text = cut(text, _LONGEST_TEXT if self._size < _CROWDED else _LONGEST_IF_CROWDED)
        self._size += len(text)
        return text

    def said(self, text: str, identity: object, *, adds_on: bool = False) -> None:
        """Notes words that are the closing answer, unless a call follows. `identity` is the same in a copy."""
        turn = self._turn
        turn.reply = f"{turn.reply if adds_on and turn.reply else self._told * bool(text)}\n\n{text}".strip()
        turn.key, turn.at, turn.model = key_of(identity, turn.reply), self._now, self.model

    def take_back(self) -> None:
        self._turn.reply = ""

    def close(self, *, even_if_silent: bool = False) -> None:
        """Ends the turn if it has an answer."""
        turn = self._turn
        if not turn.reply and not even_if_silent:
            return
        turn.calls += [tool_call(*asked, details=status("unknown"), at=turn.at) for asked in self._unanswered.values()]
        turn.began = min(turn.began, turn.at)
        self._finished.append(turn)
        self._turn, self._unanswered, self._size, self._is_open = PastTurn(turn.at, turn.at), {}, 0, False
        self._told = ""
