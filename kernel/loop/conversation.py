"""Turns the saved steps into messages within a token budget. The oldest steps are shortened to a line each."""

import itertools
import json
from collections.abc import Sequence

from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import ModelCall, ModelMessage, tokens_in
from leadline.kernel.loop import prompt
from leadline.kernel.state.records import Run, Step

_SUMMARY_SHARE = 5
_CUT_EVERY = 4
_LONGEST_OLD_ARGUMENT = 400


def conversation(run: Run, steps: Sequence[Step], budget: int) -> list[ModelMessage]:
    opening, *rest = steps
    exchanges = [list(group) for _, group in itertools.groupby(rest, key=lambda step: step.batch or step.number)]
    rendered = [_messages(exchange) for exchange in exchanges]
    sizes = [sum(tokens_in(m.text) + tokens_in(repr(m.calls)) for m in messages) for messages in rendered]
    room, cut = budget - tokens_in(opening.result), 0
    if sum(sizes) > room:
        # Several go at a time, so that the start of the prompt stays the same for a while and the host can cache it.
        while cut < len(sizes) - 1 and sum(sizes[cut:]) > room - room // _SUMMARY_SHARE:
            cut = min(cut + _CUT_EVERY, len(sizes) - 1)
    if sum(sizes[cut:]) > room and exchanges:
        rendered[-1] = _messages([_shorten(step, room * 3 // len(exchanges[-1])) for step in exchanges[-1]])
    old = [step for exchange in exchanges[:cut] for step in exchange]
    summary = f"\n\n{_summary(run, old, room // _SUMMARY_SHARE)}" if old else ""
    return [ModelMessage("user", opening.result + summary), *itertools.chain(*rendered[cut:])]


def _messages(exchange: Sequence[Step]) -> list[ModelMessage]:
    first = exchange[0]
    if first.kind != "tool":
        return [ModelMessage("assistant" if first.kind == "reply" else "user", first.result)]
    calls = tuple(ModelCall(step.call_id, step.tool, step.arguments) for step in exchange)
    results = [ModelMessage("tool", step.result, (call,)) for step, call in zip(exchange, calls, strict=True)]
    return [ModelMessage("assistant", first.said, calls), *results]


def _shorten(step: Step, characters: int) -> Step:
    def cut(text: str, width: int) -> str:
        return text if len(text) <= width else f"{text[: width // 2]}\n[...]\n{text[-width // 2 :]}"

    arguments = {k: cut(v, _LONGEST_OLD_ARGUMENT) if isinstance(v, str) else v for k, v in step.arguments.items()}
    return step.model_copy(update={"arguments": arguments, "result": cut(step.result, max(200, characters))})


def _summary(run: Run, steps: Sequence[Step], room: int) -> str:
    # The plan, the model's checks and the operator's words are never dropped.
    kept = [f"Plan: {'; '.join(run.plan)}"] if run.plan else []
    kept += [f"Checks:\n{prompt.list_checks(run)}"] if any(check.by == "model" for check in run.checks) else []
    kept += [step.result for step in steps if step.kind == "notice" and not step.failed]
    lines: list[str] = []
    for step in reversed([step for step in steps if step.kind != "notice"]):
        arguments = one_line(json.dumps(step.arguments, ensure_ascii=False), 100)
        what = f"{step.tool} {arguments}" if step.tool else step.kind
        line = f"{step.number}. {what}: {'FAILED ' * step.failed}{one_line(step.result, 80)}"
        if (room := room - tokens_in(line)) < 0:
            break
        lines.append(line)
    return "\n".join([*kept, f"Steps up to {steps[-1].number}, in short:", *reversed(lines)])
