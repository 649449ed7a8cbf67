"""Joins a command that went to the background with the later calls that polled it, which hold its result."""

import re
from collections.abc import Sequence

from leadline.auditor.claims.turn import ToolCall

_STARTED = re.compile(
    r"(?:still running \(session|running with session ID|running in background with ID:"
    r"|\[process(?= \d+ is running)) ([\w-]{1,80})"
    r'|"status": ?"running".{0,300}"sessionId": ?"([\w-]{1,80})"',
    re.S,
)
_POLLED = re.compile(r'"(?:session_?[iI]d|bash_id|shell_id|task_id|id)": ?"?([\w-]{1,80})')
_ENDED = re.compile(r'(?:exited with code |<exit_code>|"exitCode": ?)(-?\d{1,9})')


def join_background_calls(calls: Sequence[ToolCall], turn_from: int) -> list[ToolCall]:
    """Moves each result to the call that started the command or, if that was an earlier turn, to where it ended."""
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
        elif call.exit_code is None and (
            started := _STARTED.search(f"{call.output[:300]} {call.output[-100:]} {call.details}")
        ):
            running[started[1] or started[2]] = position, []
    return result
