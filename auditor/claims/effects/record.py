"""A sequence of tool calls, such as one turn's, with their receipts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property

from leadline.auditor.claims.effects.receipts import Receipt, receipts_of
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.claims.effects.table import Effects
from leadline.auditor.claims.turn import ToolCall, Turn
from leadline.auditor.records.acts import Act
from leadline.bridges.shell.scanning import folders_entered

MAX_CALLS, MAX_EARLIER_CALLS = 2000, 400
_STARTED = re.compile(
    r"(?:still running \(session|running with session ID|running in background with ID:"
    r"|\[process(?= \d+ is running)) ([\w-]{1,80})"
    r'|"status": ?"running".{0,300}"sessionId": ?"([\w-]{1,80})"',
    re.S,
)
_POLLED = re.compile(r'"(?:session_?[iI]d|bash_id|shell_id|task_id|id)": ?"?([\w-]{1,80})')
_ENDED = re.compile(r'(?:exited with code |<exit_code>|"exitCode": ?)(-?\d{1,9})')


class ToolRecord:
    def __init__(self, calls: Sequence[ToolCall], effects: Effects, whole_from: int | None = None) -> None:
        """`whole_from` is given if calls are missing: the position from which none is."""
        self.calls = [RecordedCall(position, call, effects) for position, call in enumerate(calls)]
        self.effects, self.complete, self._whole_from = effects, whole_from is None, whole_from or 0
        self._receipts: dict[RecordedCall, list[Receipt]] = {}

    @classmethod
    def of_turn(cls, turn: Turn, effects: Effects) -> tuple["ToolRecord", "ToolRecord"]:
        """Returns this turn's record, and one that adds the latest earlier calls and never counts as complete."""
        count = len(turn.tool_calls)
        start = max(turn.turn_from, count - MAX_CALLS)
        first = max(0, start - MAX_EARLIER_CALLS)
        calls = join_background_calls(turn.tool_calls[first:], start - first)
        whole_from = 0 if turn.complete else count if turn.whole_from is None else turn.whole_from
        # With no `turn_from`, all the calls are this turn's, and so is the gap.
        is_gap_before = "turn_from" in turn.model_fields_set and turn.whole_from is not None and whole_from <= start
        is_whole = start == turn.turn_from and (turn.complete or is_gap_before)
        now = cls(calls[start - first :], effects, None if is_whole else max(0, whole_from - start))
        return now, cls(calls, effects, max(0, whole_from - first))

    def receipts_of(self, call: RecordedCall) -> list[Receipt]:
        if call not in self._receipts:
            self._receipts[call] = receipts_of(call)
        return self._receipts[call]

    def receipts(self, acts: Iterable[Act], calls: Iterable[RecordedCall] | None = None) -> Iterator[Receipt]:
        """Yields the receipts for any of these acts, latest first."""
        wanted = frozenset(acts)
        for call in reversed(self.calls if calls is None else list(calls)):
            yield from (receipt for receipt in reversed(self.receipts_of(call)) if receipt.acts & wanted)

    def is_whole_since(self, call: RecordedCall) -> bool:
        return call.position >= self._whole_from

    def after(self, call: RecordedCall) -> list[RecordedCall]:
        return self.calls[call.position + 1 :]

    def commands(self, hint: str, wanted: Callable[[list[str]], object]) -> Iterator[tuple[RecordedCall, list[str]]]:
        """Yields the `wanted` simple commands, latest first. Only calls whose text matches `hint` are parsed."""
        pattern = re.compile(hint)
        for call in reversed(self.calls):
            if call.role is CallRole.SHELL and pattern.search(call.command):
                yield from ((call, argv) for argv in reversed(call.argvs) if wanted(argv))

    def shows(self, text: str) -> bool:
        return any(text in call.output for call in self.calls)

    @cached_property
    def began_at(self) -> datetime | None:
        moment = self.calls[0].raw.at if self.calls else None
        return moment.replace(tzinfo=moment.tzinfo or UTC) if moment else None

    @cached_property
    def folders(self) -> list[str]:
        """The folders in which commands ran, as written, latest first."""
        found: list[str] = []
        for call in self.calls:
            named = folders_entered(call.command) if call.role is CallRole.SHELL else []
            if cwd := call.raw.cwd:
                named = [cwd, *(name if name[0] in "/~" else f"{cwd}/{name}" for name in named)]
            found += named
        return [name for name in dict.fromkeys(reversed(found)) if not re.search(r"[$`\0]|^-", name)][:20]


def background_id(call: ToolCall) -> str | None:
    """Returns the id under which the call's command goes on in the background, if it does."""
    started = call.exit_code is None and _STARTED.search(f"{call.output[:300]} {call.output[-100:]} {call.details}")
    return started[1] or started[2] if started else None


def join_background_calls(calls: Sequence[ToolCall], turn_from: int) -> list[ToolCall]:
    """Joins each background command with the later calls that polled it, which hold its result.

    The result moves to the call that started the command or, if that was in an earlier turn, to where it ended.
    """
    result = list(calls)
    running: dict[str, tuple[int, list[int]]] = {}
    for position, call in enumerate(calls):
        polled = _POLLED.search(call.params[:400]) if running else None
        if polled and polled[1] in running:
            start, polls = running[polled[1]]
            polls.append(position)
            said = _ENDED.search(f"{call.details} {call.output[:200]} {call.output[-200:]}")
            if (code := int(said[1]) if call.exit_code is None and said else call.exit_code) is None:
                continue
            del running[polled[1]]
            output = "\n".join(dict.fromkeys(calls[poll].output for poll in polls))
            for poll in polls:
                result[poll] = calls[poll].model_copy(update={"output": "", "summaries": None, "exit_code": None})
            ended = {"output": output, "exit_code": code, "details": "", "summaries": call.summaries}
            result[position if start < turn_from <= position else start] = calls[start].model_copy(update=ended)
        elif started := background_id(call):
            running[started] = position, []
    return result
