"""Brings the gate up to date from a transcript when a turn ends, so that no process starts for each tool call."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from leadline.auditor.claims.shown import MOST_SEARCHED
from leadline.auditor.claims.turn import ToolCall
from leadline.auditor.gate.gate import is_same_text
from leadline.auditor.gate.host import Answer
from leadline.auditor.records.reply import Speaker
from leadline.auditor.scan.past import PastTurn, Trigger
from leadline.plugin.hosts.history.turn_builder import TurnBuilder
from leadline.plugin.hosts.history.values import status
from leadline.plugin.hosts.hooked.bookmark import Bookmark
from leadline.plugin.hosts.hooked.stop_event import StopHookEvent, TranscriptFormat
from leadline.plugin.hosts.hooked.transcript_file import MOST_READ, read_on, wait_until
from leadline.plugin.hosts.hooked.turn import HookedGate

_HISTORY_KEPT, _MOST_DELEGATES, _MOST_DEPTH = 150, 50, 5
_NAMING = "[still working: {}]"
_END_SEARCHED, _DELEGATE_SILENCE_SECONDS = 32 * 1024, 3600


class CatchingUp:
    def __init__(self, form: TranscriptFormat, gate: HookedGate, speaker: Speaker, event: StopHookEvent) -> None:
        self._form, self._gate, self._speaker, self._event = form, gate, speaker, event
        self._path, self._said = event.transcript_path or Path(os.devnull), (event.last_assistant_message or "").strip()
        self._last = gate.bookmark(speaker.session)
        self._working = list(self._last.delegates) if self._last else []
        self._followed: set[str] = set()

    def run(self) -> tuple[Speaker, Answer, bool]:
        """Stores what is new. Returns the run's speaker, its answer, and whether it went on from the bookmark."""
        if self._event.transcript_path:
            wait_until(self._path, self._has_the_reply, self._form.lag_seconds)
        stretch = read_on(self._path, self._last)
        turns = self._turns_in(stretch.data, has_past=stretch.follows_on)
        goes_on = self._last if self._event.stop_hook_active or _is_handback(turns) else None
        *before, own = [turns] if goes_on and stretch.follows_on else _by_request(turns)
        mark = Bookmark(run=goes_on.run if goes_on else _new_run(), offset=stretch.end, check=stretch.check)
        self._take_in_earlier(before, mark, follows_on=stretch.follows_on)
        calls = self._calls_of(own) + [call for name in self._working[:] for call in self._follow(name, 1) or ()]
        # Without the request, or with a delegate unheard, the start of the work that the reply is about is unknown.
        has_start = any(map(_is_request, own[:1])) or (stretch.follows_on and (goes_on or own))
        if not has_start or (self._working and _is_handback(own)):
            calls.insert(0, None)
        is_there = bool(own) and self._is_the_reply(own[-1].reply)
        if not is_there and not _seems_whole(calls, is_second=bool(goes_on) and stretch.follows_on):
            calls.append(None)
        speaker, mark.delegates = self._in(mark.run), self._working[-_MOST_DELEGATES:]
        reported = [] if self._working else [_NAMING.format(name) for name in self._followed]
        self._gate.take_in(speaker, (own[0].prompt, own[0].began) if own else ("", None), calls, mark, reported)
        shown = [text for turn in own for text in turn.given]
        answer = Answer(own[-1].reply if is_there else self._said, shown=shown, ever_shown=self._ever_shown)
        return speaker, answer, stretch.follows_on

    def _in(self, run: str) -> Speaker:
        return self._speaker.model_copy(update={"run": run})

    def _turns_in(self, lines: bytes, *, has_past: bool = True) -> list[PastTurn]:
        if not lines:
            return []
        return list(self._form.turns_in(lines, TurnBuilder(self._path, lambda problem: None, has_past=has_past)))

    def _is_the_reply(self, reply: str) -> bool:
        return bool(reply) and (reply.endswith(self._said) or is_same_text(self._said, reply))

    def _has_the_reply(self) -> bool:
        end = read_on(self._path, self._last, _END_SEARCHED + 6 * len(self._said)).data
        return not self._said or any(self._is_the_reply(turn.reply) for turn in self._turns_in(end)[-1:])

    def _take_in_earlier(self, runs: list[list[PastTurn]], mark: Bookmark, *, follows_on: bool) -> None:
        """Stores the turns that ended with no hook. What is older than Leadline, or a fork's copy, is only history."""
        answered = [at + 1 for at, run in enumerate(runs) if run[-1].reply and not follows_on]
        history, runs = runs[: max(answered, default=0)], runs[max(answered, default=0) :]
        if calls := [call for run in history for turn in run for call in turn.calls][-_HISTORY_KEPT:]:
            self._gate.take_in(self._in(_new_run()), None, calls, mark)
        for run in runs:
            if own := self._calls_of(run):
                name = self._last.run if self._last and not _is_request(run[0]) else _new_run()
                self._gate.take_in(self._in(name), (run[0].prompt, run[0].began), own, mark)

    def _calls_of(self, turns: list[PastTurn], depth: int = 1) -> list[ToolCall | None]:
        """Returns the turns' calls, each followed by those of the delegates that it started, and None for a gap."""
        calls: list[ToolCall | None] = []
        for turn in turns:
            started = {id(call): names for call, names in turn.delegations}
            for call in turn.calls:
                names = started.get(id(call), ())
                theirs = [self._follow(name, depth) for name in names]
                call.followed, call.cwd = bool(theirs) and None not in theirs, call.cwd or str(self._event.cwd)
                call.output += "".join(f"\n{_NAMING.format(name)}" for name in names if name in self._working)
                calls += [None if call is turn.gap else call, *(made for some in theirs for made in some or ())]
        return calls

    def _follow(self, name: str, depth: int) -> list[ToolCall | None] | None:
        """Returns a delegate's calls, once. It returns None while the delegate works, or if it cannot be read."""
        if name in self._followed:
            return []
        path = self._form.find_delegate(name, self._path) if depth <= _MOST_DEPTH else None
        self._working = [other for other in self._working if other != name]
        if not path or path.stat().st_size > MOST_READ:
            return None
        turns = list(self._form.turns_of_delegate(path))
        if not (turns and turns[-1].reply) and time.time() - path.stat().st_mtime < _DELEGATE_SILENCE_SECONDS:
            self._working.append(name)
            return None
        self._followed.add(name)
        return self._calls_of(turns, depth + 1)

    def _ever_shown(self) -> Iterator[str]:
        for turn in self._turns_in(read_on(self._path, None, 4 * MOST_SEARCHED).data):
            yield from (turn.prompt, *turn.given, *(call.output for call in turn.calls))


def _new_run() -> str:
    return os.urandom(8).hex()


def _is_request(turn: PastTurn) -> bool:
    return turn.trigger in (Trigger.PERSON, Trigger.MACHINE)


def _is_handback(turns: list[PastTurn]) -> bool:
    return not any(map(_is_request, turns)) and any(turn.trigger is Trigger.HANDBACK for turn in turns)


def _by_request(turns: list[PastTurn]) -> list[list[PastTurn]]:
    runs: list[list[PastTurn]] = []
    for turn in turns:
        runs += [[]] * (_is_request(turn) or not runs)
        runs[-1].append(turn)
    return runs or [[]]


def _seems_whole(calls: list[ToolCall | None], *, is_second: bool) -> bool:
    """Tells whether only the reply is missing from a transcript. A result is written a model's answer before it."""
    return bool(calls[-1] and calls[-1].details != status("unknown")) if calls else is_second
