"""Calls the model with the saved steps as its messages, and adds its tokens and cost to the run."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import replace

from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import ModelCall, ModelError, ModelMessage, ModelReply, ModelRequest, tokens_in
from leadline.kernel.loop import json_actions, prompt
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.records import Run, Step
from leadline.kernel.tools.base import Tool

_SMALLEST_CONTEXT = 1000
_SMALL_REPLY_TOKENS = 400
_SUMMARY_SHARE = 5
_CUT_EVERY = 4
_LONGEST_OLD_ARGUMENT = 400
_OVERFLOW = "The conversation outgrew the model's context, so its older steps were cut to a line each."


def ask(active: ActiveRun, request: ModelRequest) -> ModelReply:
    reply = active.model.ask(replace(request, is_cancelled=active.is_interrupted, on_retry=active.watcher.on_retry))
    texts = [request.system, repr(request.tools), repr(request.messages), reply.text, repr(reply.calls)]
    active.run.spent.tokens += reply.tokens or sum(map(tokens_in, texts))
    active.run.spent.cost += reply.cost or 0
    return reply


def next_move(active: ActiveRun, tools: dict[str, Tool]) -> ModelReply:
    """Asks what to do next. Raises json_actions.MalformedError for a reply that is neither a call nor an answer."""
    while True:
        try:
            reply = ask(active, _request(active, tools))
            return json_actions.read(reply, tools.keys(), expected=active.mode != "native")
        except ModelError as error:
            if error.kind == "no_tools" and active.mode == "native":
                active.mode = "json"
            elif error.kind == "too_long" and active.context_tokens > _SMALLEST_CONTEXT:
                active.context_tokens //= 2
                active.run.remark(_OVERFLOW)
                active.workspace.on_status(_OVERFLOW)
            else:
                raise


def _request(active: ActiveRun, tools: dict[str, Tool]) -> ModelRequest:
    specs = [tool.spec for tool in tools.values()]
    system = prompt.system(active, specs)
    fixed = tokens_in(system) + (tokens_in(json.dumps([vars(s) for s in specs])) if active.mode == "native" else 0)
    messages = conversation(active.run, active.steps, active.context_tokens - fixed)
    if active.mode == "native":
        return ModelRequest(system, messages, specs, on_text=active.watcher.on_text)
    request = ModelRequest(system, json_actions.as_text(messages))
    if active.mode == "small":
        return replace(request, schema=json_actions.schema(specs), max_tokens=_SMALL_REPLY_TOKENS)
    return request


def conversation(run: Run, steps: Sequence[Step], budget: int) -> list[ModelMessage]:
    """Turns the steps into messages within a token budget. The oldest steps are shortened to a line each."""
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
        return [ModelMessage("assistant" if first.kind == "reply" else "user", first.result, (), first.reasoning)]
    calls = tuple(ModelCall(step.call_id, step.tool, step.arguments) for step in exchange)
    results = [ModelMessage("tool", step.result, (call,)) for step, call in zip(exchange, calls, strict=True)]
    return [ModelMessage("assistant", first.said, calls, first.reasoning), *results]


def _shorten(step: Step, characters: int) -> Step:
    def cut(text: str, width: int) -> str:
        return text if len(text) <= width else f"{text[: width // 2]}\n[...]\n{text[-width // 2 :]}"

    arguments = {k: cut(v, _LONGEST_OLD_ARGUMENT) if isinstance(v, str) else v for k, v in step.arguments.items()}
    return step.model_copy(update={"arguments": arguments, "result": cut(step.result, max(200, characters))})


def _summary(run: Run, steps: Sequence[Step], room: int) -> str:
    # The plan, the model's checks and the operator's words are never dropped.
    kept = [f"Plan: {'; '.join(run.plan)}"] if run.plan else []
    kept += [f"Checks:\n{prompt.list_checks(run)}"] if any(check.by == "model" for check in run.checks) else []
    kept += [step.result for step in steps if (step.kind == "notice" or step.tool == "ask_user") and not step.failed]
    lines: list[str] = []
    for step in reversed([step for step in steps if step.kind != "notice"]):
        arguments = one_line(json.dumps(step.arguments, ensure_ascii=False), 100)
        what = f"{step.tool} {arguments}" if step.tool else step.kind
        line = f"{step.number}. {what}: {'FAILED ' * step.failed}{one_line(step.result, 80)}"
        if (room := room - tokens_in(line)) < 0:
            break
        lines.append(line)
    return "\n".join([*kept, f"Steps up to {steps[-1].number}, in short:", *reversed(lines)])
