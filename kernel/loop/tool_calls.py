"""Carries out the model's calls. Each is saved before it starts and after it ends."""

import contextlib
import logging
import re

from pydantic import ValidationError

from leadline.bridges.base.deadline import CancelledError
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import MAX_JSON_DEPTH, nesting, parse_json
from leadline.bridges.base.key_matching import explain, suggestion
from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import ModelCall, ModelReply
from leadline.kernel.loop import house_rules, prompt, retries, review
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.records import Exit, RunEnded, Step
from leadline.kernel.tools import shell
from leadline.kernel.tools.base import Tool, ToolResult
from leadline.kernel.workspace.grants import Refusal

log = logging.getLogger(__name__)

_UNREADABLE = "unreadable"
_MOST_CALLS = 50
_INTERRUPTED = "This call was interrupted, and may or may not have taken effect. Look before you repeat it."


def queue(active: ActiveRun, reply: ModelReply) -> None:
    run, first, said = active.run, len(active.steps) + 1, active.masker.mask(reply.text, given=True)
    action = one_line(said, 200) or "; ".join(run.plan)[:200]
    used = {step.call_id for step in active.steps}
    steps = []
    for number, call in enumerate(reply.calls[:_MOST_CALLS], first):
        call_id = call.id if call.id and call.id not in used else f"step{number:05}"
        used.add(call_id)
        step = active.new_step("tool", state="queued", batch=first, call_id=call_id)
        step.said, step.reasoning = (said, reply.reasoning) if number == first else ("", "")
        step.tool, step.arguments = re.sub(r"[^\w-]", "_", call.tool, flags=re.A)[:64] or "_", _arguments(call, active)
        step.action = action or step.headline
        steps.append(step)
    active.save(*steps)


def _arguments(call: ModelCall, active: ActiveRun) -> dict[str, object]:
    sent = call.arguments
    for _ in range(2):  # Some models encode them twice.
        with contextlib.suppress(LeadlineError):
            sent = parse_json(sent, "The arguments") if isinstance(sent, str) else sent
    readable = isinstance(sent, dict) and nesting(sent) <= MAX_JSON_DEPTH
    return dict(active.masker.mask_arguments(sent)) if readable else {_UNREADABLE: "not a JSON object"}


def fail_interrupted(active: ActiveRun) -> None:
    """Marks as failed any call that was under way at a crash, because running it again may not be safe."""
    for step in active.steps:
        if step.state == "started":
            step.state, step.failed, step.result = "finished", True, _INTERRUPTED
            active.save(step)


def perform(active: ActiveRun, step: Step, tools: dict[str, Tool]) -> None:
    tool, remark = tools.get(step.tool), ""
    group = tool.group(step.arguments) if tool else None
    try:
        retries.refuse_repeat(active, step, group)
    except Refusal as refusal:
        step.refused, result = True, ToolResult(str(refusal), failed=True)
    else:
        known_checks = len(active.run.checks)
        result = _attempt(active, step, tool, tools)
        if len(active.run.checks) > known_checks:
            active.save_checks()
        if not (result.failed and active.is_interrupted()):
            remark = retries.note_result(active, step, group, result)
        if result.failed:
            ending = one_line(active.masker.mask(result.text)[-300:], 300)
            active.run.last_failure = active.masker.mask(f"{step.headline}: {ending}")
            remark = "\n".join(filter(None, (remark, prompt.take_advice(active))))
    text = active.fit_output(active.masker.mask(result.text), step) or "[No output.]"
    rules = "" if result.failed else active.masker.mask(house_rules.for_call(active, step))
    step.result = "\n".join(filter(None, (text, remark, rules)))
    step.state, step.failed, step.exit_code = "finished", result.failed, result.exit_code
    active.run.spent.steps += 1
    active.save(step)


def _run(active: ActiveRun, step: Step, tool: Tool) -> ToolResult:
    if acts := tool.acts(step.arguments):
        review.before_acting(active, only_runs_tests=step.tool == "shell" and shell.only_runs_tests(step.arguments))
    step.state = "started"
    active.save(step)
    try:
        return tool.run(step.arguments, active.workspace)
    finally:
        if acts:
            active.workspace.changes.after_call()


def _attempt(active: ActiveRun, step: Step, tool: Tool | None, tools: dict[str, Tool]) -> ToolResult:
    try:
        if not tool:
            raise Refusal(f"There is no tool {step.tool}; {suggestion(step.tool, tools).replace('keys', 'tools')}")
        if _UNREADABLE in step.arguments:
            raise Refusal("The arguments were not a valid JSON object. Send the call again.")
        return _run(active, step, tool)
    except (RunEnded, CancelledError) as ending:
        # A call that was stopped while it waited for a grant or a check has done nothing, so it is queued again.
        gave_up = isinstance(ending, RunEnded) and ending.exit is Exit.GAVE_UP
        step.state, step.result = ("finished", "The run ended.") if gave_up else ("queued", "")
        active.save(step)
        raise
    except LeadlineError as error:
        step.refused = isinstance(error, Refusal)
        return ToolResult(str(error), failed=True)
    except ValidationError as error:
        step.refused = True
        return ToolResult(explain(error), failed=True)
    except OSError as error:
        return ToolResult(f"{error.strerror or error}: {step.arguments.get('path', error.filename or '')}", failed=True)
    except Exception as error:
        log.exception("The tool %s raised", step.tool)
        return ToolResult(f"The tool itself failed ({type(error).__name__}: {error}).", failed=True)
