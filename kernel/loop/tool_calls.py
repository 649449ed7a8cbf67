"""Carrying out the model's calls. Each is saved before it starts and after it ends."""

import contextlib
import re

from pydantic import ValidationError

from leadline.bridges.base.deadline import CancelledError
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import MAX_JSON_DEPTH, nesting, parse_json
from leadline.bridges.base.key_matching import explain, suggestion
from leadline.bridges.base.text import one_line, safe_line
from leadline.bridges.models.base import ModelCall, ModelReply
from leadline.kernel.acceptance import criteria
from leadline.kernel.loop import prompt, retries
from leadline.kernel.state.records import Exit, RunEnded, Step
from leadline.kernel.tools.base import Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun, log
from leadline.kernel.workspace.grants import Refusal
from leadline.kernel.workspace.long_output import fitted

_UNREADABLE = "unreadable"
_MOST_CALLS = 50
_INTERRUPTED = "This call was interrupted, and may or may not have taken effect. Look before you repeat it."


def queue(work: ActiveRun, reply: ModelReply) -> None:
    run, first, said = work.run, len(work.steps) + 1, work.vault.veil(reply.text, given=True)
    action = one_line(said, 200) or "; ".join(run.plan)[:200]
    used = {step.call_id for step in work.steps}
    steps = []
    for number, call in enumerate(reply.calls[:_MOST_CALLS], first):
        call_id = call.id if call.id and call.id not in used else f"step{number:05}"
        used.add(call_id)
        step = work.step("tool", state="queued", batch=first, call_id=call_id, said=said if number == first else "")
        step.tool, step.arguments = re.sub(r"[^\w-]", "_", call.tool, flags=re.A)[:64] or "_", _arguments(call, work)
        step.action = action or headline(step)
        steps.append(step)
    work.save(*steps)


def _arguments(call: ModelCall, work: ActiveRun) -> dict[str, object]:
    sent = call.arguments
    for _ in range(2):  # Some models encode them twice.
        with contextlib.suppress(LeadlineError):
            sent = parse_json(sent, "The arguments") if isinstance(sent, str) else sent
    readable = isinstance(sent, dict) and nesting(sent) <= MAX_JSON_DEPTH
    arguments: dict[str, object] = work.vault.veil_all(sent if readable else {_UNREADABLE: "not a JSON object"})
    return arguments


def headline(step: Step) -> str:
    subject = next((step.arguments[key] for key in ("command", "path", "url", "text") if key in step.arguments), "")
    return f"{step.tool} {safe_line(str(subject), 120)}".strip()


def settle_interrupted(work: ActiveRun) -> None:
    """A call that was under way at a crash is not run again: it may not be safe to."""
    for step in work.steps:
        if step.state == "started":
            step.state, step.failed, step.result = "finished", True, _INTERRUPTED
            work.save(step)


def perform(work: ActiveRun, step: Step, tools: dict[str, Tool]) -> None:
    tool, remark = tools.get(step.tool), ""
    family = tool.family(step.arguments) if tool else None
    try:
        retries.guard(work, step, family)
    except Refusal as refusal:
        step.refused, result = True, ToolResult(str(refusal), failed=True)
    else:
        result = _attempt(work, step, tool, tools)
        if not (result.failed and work.is_interrupted()):
            remark = retries.learn(work, step, family, result)
        if result.failed:
            work.run.last_failure = work.vault.veil(
                f"{headline(step)}: {one_line(work.vault.veil(result.text)[-300:], 300)}"
            )
            remark = "\n".join(filter(None, (remark, prompt.advice(work))))
    text = fitted(work, work.vault.veil(result.text), step.number) or "[No output.]"
    step.result = f"{text}\n{remark}" if remark else text
    step.state, step.failed, step.exit_code = "finished", result.failed, result.exit_code
    work.run.spent.steps += 1
    work.save(step)


def _attempt(work: ActiveRun, step: Step, tool: Tool | None, tools: dict[str, Tool]) -> ToolResult:
    try:
        if not tool:
            raise Refusal(f"There is no tool {step.tool}; {suggestion(step.tool, tools).replace('keys', 'tools')}")
        if _UNREADABLE in step.arguments:
            raise Refusal("The arguments were not a valid JSON object. Send the call again.")
        if tool.acts(step.arguments):
            criteria.fix_checks(work)
            work.run.acted_since_checks = True
        step.state = "started"
        work.save(step)
        return tool.run(step.arguments, work)
    except (RunEnded, CancelledError) as ending:
        # Stopped while waiting for a grant or a check, it has done nothing, and is run when the run continues.
        gave_up = isinstance(ending, RunEnded) and ending.exit is Exit.GAVE_UP
        step.state, step.result = ("finished", "The run ended.") if gave_up else ("queued", "")
        work.save(step)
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
