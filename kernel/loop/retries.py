"""Makes a failing run change its approach: refuses repeated calls, closes tool groups and counts dead ends."""

import hashlib
import json

from leadline.bridges.base.text import safe_line
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.records import Exit, RunEnded, Step
from leadline.kernel.tools.base import ToolResult
from leadline.kernel.workspace.grants import Refusal

FAILURES_THAT_CLOSE = 3


def refuse_repeat(active: ActiveRun, step: Step, group: str | None) -> None:
    """Raises Refusal for a call that cannot go better than before, because nothing has changed since."""
    state, switches = active.run.retries, active.switches
    failed_at = switches.repeat_block and state.failed_calls.get(_key(step))
    closed = switches.group_closing and state.group_failures.get(group or "", 0) >= FAILURES_THAT_CLOSE
    if not (failed_at or closed) or _reset_if_changed(active):
        return
    state.dead_ends += 1
    if failed_at:
        fact = f"this same call already failed at step {failed_at}, and the workspace has not changed since"
        raise Refusal(f"Refused: {fact}. Do not repeat it; fix the cause or try something else.")
    raise Refusal(f"Refused: {group} is closed, having failed {FAILURES_THAT_CLOSE} times. Take another approach.")


def note_result(active: ActiveRun, step: Step, group: str | None, result: ToolResult) -> str:
    """Updates the failure counts, and returns what the model should be told besides the result."""
    state = active.run.retries
    if not result.failed:
        state.fingerprint = "" if result.changed_elsewhere else state.fingerprint
        state.group_failures.pop(group or "", None)
        if group in state.failing_groups:
            state.failing_groups.remove(group)
            state.dead_ends = max(0, state.dead_ends - 1)
        return ""
    _reset_if_changed(active)
    state.failed_calls[_key(step)] = step.number
    if not group:
        return ""
    state.failing_groups = [*(other for other in state.failing_groups if other != group), group]
    state.group_failures[group] = state.group_failures.get(group, 0) + 1
    if state.group_failures[group] != FAILURES_THAT_CLOSE or not active.switches.group_closing:
        return ""
    state.dead_ends += 1
    return f"[{group} has failed {FAILURES_THAT_CLOSE} times, and is closed until the workspace changes.]"


def note_review(active: ActiveRun) -> None:
    run, state = active.run, active.run.retries
    share_passing = sum(check.holds for check in run.checks) / max(1, len(run.checks))
    if run.objections:
        state.failed_reviews += 1
        state.dead_ends += share_passing <= state.share_passing
    state.share_passing = share_passing


def stop_if_stuck(active: ActiveRun) -> None:
    run, state = active.run, active.run.retries
    if state.dead_ends >= active.settings.frustration:
        groups = f" What keeps failing: {', '.join(state.failing_groups[-4:])}." if state.failing_groups else ""
        raise RunEnded(Exit.STUCK, f"It is stuck.{groups} The last failure: {safe_line(run.last_failure, 400)}")


def _reset_if_changed(active: ActiveRun) -> bool:
    """Forgets the failures if the workspace has changed since the last one, and returns whether it has."""
    state, now = active.run.retries, active.fingerprints.take()
    if now == state.fingerprint:
        return False
    state.fingerprint, state.failed_calls, state.group_failures = now, {}, {}
    return True


def _key(step: Step) -> str:
    arguments = dict(step.arguments)
    if isinstance(command := arguments.get("command"), str):
        arguments["command"] = command.strip()
    return hashlib.sha256(json.dumps([step.tool, arguments], sort_keys=True).encode()).hexdigest()[:16]
