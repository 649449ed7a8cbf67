"""Making a run change its path: no blind repeats, families that close, and frustration."""

import hashlib
import json

from leadline.bridges.base.text import safe_line
from leadline.kernel.state.records import Exit, RunEnded, Step
from leadline.kernel.tools.base import ToolResult
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import Refusal

FAILURES_THAT_CLOSE = 3


def guard(work: ActiveRun, step: Step, family: str | None) -> None:
    """Refuse a call that cannot go better than before, as nothing has changed since."""
    drive, switches = work.run.drive, work.kernel.switches
    failed_at = switches.repeat_block and drive.failed_calls.get(_key(step))
    closed = switches.family_closing and drive.family_failures.get(family or "", 0) >= FAILURES_THAT_CLOSE
    if not (failed_at or closed) or _has_changed(work):
        return
    drive.frustration += 1
    if failed_at:
        raise Refusal(
            f"Refused: this same call already failed at step {failed_at}, and the workspace has not changed since. "
            "Do not repeat it; fix the cause or try something else."
        )
    raise Refusal(f"Refused: {family} is closed, having failed {FAILURES_THAT_CLOSE} times. Take another approach.")


def learn(work: ActiveRun, step: Step, family: str | None, result: ToolResult) -> str:
    """Returns what the model should be told besides the result."""
    drive = work.run.drive
    if not result.failed:
        drive.world = "" if result.changed_elsewhere else drive.world
        drive.family_failures.pop(family or "", None)
        if family in drive.troubled:
            drive.troubled.remove(family)
            drive.frustration = max(0, drive.frustration - 1)
        return ""
    _has_changed(work)
    drive.failed_calls[_key(step)] = step.number
    if not family:
        return ""
    drive.troubled = [*(other for other in drive.troubled if other != family), family]
    drive.family_failures[family] = drive.family_failures.get(family, 0) + 1
    if drive.family_failures[family] != FAILURES_THAT_CLOSE or not work.kernel.switches.family_closing:
        return ""
    drive.frustration += 1
    return f"[{family} has failed {FAILURES_THAT_CLOSE} times, and is closed until the workspace changes.]"


def note_review(work: ActiveRun) -> None:
    run = work.run
    satisfaction = sum(check.holds for check in run.checks) / max(1, len(run.checks))
    if run.objections:
        run.drive.failed_reviews += 1
        run.drive.frustration += satisfaction <= run.drive.satisfaction
    run.drive.satisfaction = satisfaction


def stop_if_frustrated(work: ActiveRun) -> None:
    run = work.run
    if run.drive.frustration >= work.kernel.settings.frustration:
        families = f" What keeps failing: {', '.join(run.drive.troubled[-4:])}." if run.drive.troubled else ""
        raise RunEnded(Exit.FRUSTRATED, f"It is stuck.{families} The last failure: {safe_line(run.last_failure, 400)}")


def _has_changed(work: ActiveRun) -> bool:
    drive, now = work.run.drive, work.fingerprints.take()
    if now == drive.world:
        return False
    drive.world, drive.failed_calls, drive.family_failures = now, {}, {}
    return True


def _key(step: Step) -> str:
    arguments = {
        key: value.strip() if key == "command" and isinstance(value, str) else value
        for key, value in step.arguments.items()
    }
    return hashlib.sha256(json.dumps([step.tool, arguments], sort_keys=True).encode()).hexdigest()[:16]
