"""The turn: analyse, plan, act, observe, review. No task, tool or advice can change its shape.

All that it needs is in the saved steps, so it goes on from wherever it was left.
"""

from typing import NoReturn

from leadline.bridges.base.deadline import CancelledError
from leadline.bridges.base.text import safe_line
from leadline.bridges.models.base import ModelError, ModelMessage, ModelReply, ModelRequest
from leadline.kernel.acceptance import criteria
from leadline.kernel.loop import model_calls, prompt, retries, review, tool_calls
from leadline.kernel.loop.json_actions import MalformedError
from leadline.kernel.state.records import Exit, RunEnded
from leadline.kernel.tools import registry
from leadline.kernel.workspace.active_run import ActiveRun

_CHECKS_STAND = "The checks stand as they are. Do what is missing, or correct your reply."


def take_turn(work: ActiveRun, guidance: str) -> RunEnded:
    """`guidance` is what the operator said on continuing the run."""
    try:
        _turn(work, guidance)
    except RunEnded as ended:
        return ended
    except ModelError as error:
        return RunEnded(Exit.MODEL_ERROR, f"The model did not answer. {safe_line(str(error), 500)}")
    except CancelledError:
        return work.interruption() or RunEnded(Exit.STOPPED, "It was asked to stop.")


def _turn(work: ActiveRun, guidance: str) -> NoReturn:
    if criteria.is_small_talk(work.run):
        _chat(work)
    if not work.steps:
        criteria.take_baseline(work)
        work.save(work.step("notice", action="State the task", result=prompt.opening(work)))
    tool_calls.settle_interrupted(work)
    if guidance:
        work.save(work.step("notice", action="Hear the operator", result=f"The operator says: {guidance}"))
    while True:
        # A review costs the model nothing, so a reply that spent the last of a budget still gets one.
        if work.steps[-1].kind == "reply":
            _review(work)
        work.check_limits()
        retries.stop_if_frustrated(work)
        tools = registry.offered(work)
        if waiting := next((step for step in work.steps if step.state == "queued"), None):
            tool_calls.perform(work, waiting, tools)
            continue
        try:
            _take(work, model_calls.next_move(work, tools))
        except MalformedError as error:
            work.run.last_failure = "The model's reply was neither a tool call nor an answer."
            work.run.drive.frustration += 1
            work.run.spent.steps += 1
            work.save(work.step("notice", action="Ask again", result=str(error), failed=True))


def _take(work: ActiveRun, reply: ModelReply) -> None:
    if reply.calls and not _is_marking_time(work, reply):
        tool_calls.queue(work, reply)
        return
    work.run.reply = work.vault.veil(reply.text, given=True) or "Finished."
    work.run.spent.steps += 1
    work.save(work.step("reply", action="Report", result=work.run.reply))


def _is_marking_time(work: ActiveRun, reply: ModelReply) -> bool:
    """A small model that has finished often makes its last call again, in place of saying so."""
    last, call = work.steps[-1], reply.calls[0]
    return work.mode == "small" and not last.failed and (last.tool, last.arguments) == (call.tool, call.arguments)


def _review(work: ActiveRun) -> None:
    run = work.run
    run.objections = review.objections(work)
    retries.note_review(work)
    if not run.objections:
        ended = review.conclusion(work)
        work.save(work.step("review", action="Review", result=ended.reason))
        raise ended
    run.last_failure = " ".join(run.objections)
    allowed = work.kernel.settings.reviews if work.kernel.switches.review_retry else 1
    is_last = run.drive.failed_reviews >= allowed
    lines = ["Not done: the review failed.", *run.objections, _CHECKS_STAND, "" if is_last else prompt.advice(work)]
    work.save(work.step("review", action="Review", result="\n".join(lines).strip(), failed=True))
    if is_last:
        raise RunEnded(Exit.REVIEW_FAILED, f"The review failed. {safe_line(run.last_failure, 600)}")


def _chat(work: ActiveRun) -> NoReturn:
    reply = model_calls.ask(work, ModelRequest(prompt.SMALL_TALK, [ModelMessage("user", work.run.goal)]))
    work.run.reply = work.vault.veil(reply.text, given=True)
    raise RunEnded(Exit.SMALL_TALK, "It was small talk, so nothing was done or checked.")
