"""Takes a turn: analyses, plans, acts, observes and reviews. No task, tool or advice can change this order.

The saved steps hold all of its state, so a turn can go on from wherever it was left.
"""

from typing import NoReturn

from leadline.bridges.base.deadline import CancelledError
from leadline.bridges.base.text import safe_line
from leadline.bridges.models.base import ModelError, ModelMessage, ModelReply, ModelRequest
from leadline.kernel.acceptance import criteria, goals
from leadline.kernel.loop import model_calls, prompt, retries, review, tool_calls
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.loop.json_actions import MalformedError
from leadline.kernel.state.records import Exit, RunEnded

_CHECKS_STAND = "The checks stand as they are. Do what is missing, or correct your reply."
_UNLESS_MEANT = " If the goal itself asks for what a check objects to, change nothing, and say so."
# A small model would take any way out that is named, or try to run the check.
_FOR_SMALL_MODELS = "Do not run the check. Change the files so that it passes."


def take_turn(active: ActiveRun, guidance: str) -> RunEnded:
    """Goes on until the run ends or pauses, and returns how. `guidance` is what the operator said on continuing it."""
    try:
        _turn(active, guidance)
    except RunEnded as ended:
        return ended
    except ModelError as error:
        return RunEnded(Exit.MODEL_ERROR, f"The model did not answer. {safe_line(str(error), 500)}")
    except CancelledError:
        return active.interruption() or RunEnded(Exit.STOPPED, "It was asked to stop.")


def _turn(active: ActiveRun, guidance: str) -> NoReturn:
    if goals.is_small_talk(active.run):
        _answer_small_talk(active)
    if not active.steps:
        criteria.take_baseline(active.workspace, active.run.checks)
        active.save_checks()
        active.save(active.new_step("notice", action="State the task", result=prompt.opening(active)))
    tool_calls.fail_interrupted(active)
    if guidance:
        active.save(active.new_step("notice", action="Hear the operator", result=f"The operator says: {guidance}"))
    while True:
        # A review costs the model nothing, so a reply that spent the last of a budget still gets one.
        if active.steps[-1].kind == "reply":
            _review(active)
        active.check_limits()
        retries.stop_if_stuck(active)
        tools = active.tools()
        if waiting := next((step for step in active.steps if step.state == "queued"), None):
            tool_calls.perform(active, waiting, tools)
            continue
        try:
            _record_reply(active, model_calls.next_move(active, tools))
        except MalformedError as error:
            active.run.last_failure = error.fault
            active.run.retries.dead_ends += 1
            active.run.spent.steps += 1
            active.save(active.new_step("notice", action=f"{error.fault} Asking again", result=str(error), failed=True))


def _record_reply(active: ActiveRun, reply: ModelReply) -> None:
    if reply.calls and not _repeats_last_call(active, reply):
        tool_calls.queue(active, reply)
        return
    active.run.reply = active.masker.mask(reply.text, given=True) or "Finished."
    active.run.spent.steps += 1
    active.save(active.new_step("reply", action="Report", result=active.run.reply, reasoning=reply.reasoning))


def _repeats_last_call(active: ActiveRun, reply: ModelReply) -> bool:
    """Returns whether a small model repeats its last call, which it often does in place of saying that it is done."""
    last, call = active.steps[-1], reply.calls[0]
    return active.mode == "small" and not last.failed and (last.tool, last.arguments) == (call.tool, call.arguments)


def _review(active: ActiveRun) -> None:
    run = active.run
    run.objections = review.objections(active)
    retries.note_review(active)
    if not run.objections:
        ended = review.conclusion(active)
        active.save(active.new_step("review", action="Review", result=ended.reason))
        raise ended
    run.last_failure = " ".join(run.objections)
    allowed = active.settings.reviews if active.switches.review_retry else 1
    is_last = run.retries.failed_reviews >= allowed
    advice = "" if is_last else prompt.take_advice(active)
    lines = ["Not done: the review failed.", *run.objections, _what_next(active), advice]
    active.save(active.new_step("review", action="Review", result="\n".join(lines).strip(), failed=True))
    if is_last:
        raise RunEnded(Exit.REVIEW_FAILED, f"The review failed. {safe_line(run.last_failure, 600)}")


def _what_next(active: ActiveRun) -> str:
    if active.mode == "small":
        return _FOR_SMALL_MODELS
    return _CHECKS_STAND + _UNLESS_MEANT * any(check.objected_at and not check.holds for check in active.run.checks)


def _answer_small_talk(active: ActiveRun) -> NoReturn:
    request = ModelRequest(prompt.SMALL_TALK, [ModelMessage("user", active.run.goal)], on_text=active.watcher.on_text)
    reply = model_calls.ask(active, request)
    active.run.reply = active.masker.mask(reply.text, given=True)
    raise RunEnded(Exit.SMALL_TALK, "It was small talk, so nothing was done or checked.")
