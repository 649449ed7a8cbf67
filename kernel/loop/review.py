"""Reviews a run's reply with the auditor's checks and the claim gate, on the real workspace."""

from functools import partial

from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.deadline import unless_cancelled
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import safe_line
from leadline.bridges.models.base import ModelMessage, ModelRequest
from leadline.kernel.acceptance import criteria, weakened_checks
from leadline.kernel.loop import model_calls
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.records import Exit, Run, RunCheck, RunClaim, RunEnded
from leadline.kernel.tools import mcp

_OPINION = (
    "You review an agent's work. Its checks have passed. Answer PASS, unless part of the goal is plainly not done: "
    "then answer FAIL: and one sentence on what is missing."
)
_STEPS_FOR_OPINION = 12


def objections(active: ActiveRun) -> list[str]:
    """Runs the checks and judges the reply, and returns every objection. With none, `conclusion` gives the exit."""
    run, workspace = active.run, active.workspace
    criteria.freeze_checks(workspace)
    for check, outcome in zip(run.checks, criteria.run_checks(workspace, run.checks), strict=True):
        weakened = [] if outcome.is_contradicted else weakened_checks.since_start(workspace, check)
        check.outcome = outcome.model_copy(update={"weakened": outcome.weakened + weakened})
    run.acted_since_checks = False
    active.save_checks()
    found = [line for check in run.checks if (line := _check_objection(check, run))] + _claim_objections(active)
    if not found and active.settings.second_opinion:
        found = _second_opinion(active)
    return found


def conclusion(checks: list[RunCheck]) -> RunEnded:
    if not any(check.counts for check in checks):
        why = "its checks passed before any work was done" if checks else "it has no check"
        return RunEnded(Exit.UNCHECKED, f"Nothing could show that the goal was met: {why}.")
    if unseen := next((check for check in checks if not check.holds), None):
        assert unseen.outcome
        return RunEnded(Exit.UNCHECKED, f"A check could not tell: {unseen.outcome.detail}.")
    return RunEnded(Exit.VERIFIED, "Every check verified, and no claim was contradicted.")


def _check_objection(check: RunCheck, run: Run) -> str | None:
    assert check.outcome
    name = criteria.describe_check(check, run)
    if check.outcome.weakened:
        return f"The check {name} was weakened; undo this: {'; '.join(check.outcome.weakened[:3])}."
    if check.outcome.verdict is Verdict.CONTRADICTED:
        return f"The check {name} fails: {check.outcome.detail.replace(f'{run.workspace}/', '')}."
    return None


def _claim_objections(active: ActiveRun) -> list[str]:
    from leadline.auditor.claims.judge_reply import judge_reply
    from leadline.auditor.claims.readers.registry import READERS_OF_WORDS
    from leadline.auditor.claims.turn import Turn

    run, (calls, turn_from) = active.run, _session_calls(active)
    turn = Turn.model_validate(
        {"finalMessage": run.reply, "prompt": run.goal, "toolCalls": calls, "turnFrom": turn_from}
    )
    # The checks decide whether a run is done, so a bare "Done" is no claim here.
    judge = partial(judge_reply, effects=active.effects(), readers=READERS_OF_WORDS, world_seconds=None)
    gate = unless_cancelled(lambda: judge(turn, active.workspace.environment, run.origin), active.is_interrupted)
    run.claims = [RunClaim.model_validate(claim.to_json()) for claim in gate.claims]
    return [
        f'Your reply says "{safe_line(claim.text, 200)}", which is contradicted: {claim.detail}.'
        + ("" if claim.sure else " If those words are a draft or somebody else's, put them in a block quote.")
        for claim in gate.claims
        if claim.verdict is Verdict.CONTRADICTED
    ]


def _session_calls(active: ActiveRun) -> tuple[list[Json], int]:
    """Returns the session's calls for the claim gate, and where this run's begin. Passed checks are added last."""
    read_only = mcp.read_only_names(active.workspace)
    runs = [run.id for run in active.session_runs() if run.id <= active.run.id]
    steps = [(run, step) for run in runs for step in active.stored_steps(run)]
    steps = [(run, step) for run, step in steps if step.kind == "tool" and step.state == "finished"]
    calls: list[Json] = [
        {
            "name": "exec" if step.tool == "shell" else step.tool,
            "params": step.arguments,
            "exitCode": step.exit_code,
            "output": active.whole_output(run, step),
            "error": step.result if step.failed and step.exit_code is None else None,
            "at": step.at,
            "readOnly": step.tool in read_only,
        }
        for run, step in steps
    ]
    passed = (check for check in active.run.checks if check.holds and is_command(check.evidence.kind))
    ran = [(check.evidence.value, check.outcome.observed) for check in passed if check.outcome]
    calls += [{"name": "exec", "command": command, "exitCode": 0, "output": output} for command, output in ran]
    return calls, sum(run != active.run.id for run, _ in steps)


def _second_opinion(active: ActiveRun) -> list[str]:
    steps = [step for step in active.steps if step.kind == "tool"][-_STEPS_FOR_OPINION:]
    record = "\n".join(f"{s.tool} {safe_line(str(s.arguments), 600)} -> {safe_line(s.result, 300)}" for s in steps)
    prompt = f"Goal: {active.run.goal}\n\nLast steps:\n{record}\n\nReply: {safe_line(active.run.reply, 2000)}"
    opinion = model_calls.ask(active, ModelRequest(_OPINION, [ModelMessage("user", prompt)])).text.strip(" \n*#")
    return [f"A second look says: {safe_line(opinion, 400)}"] if opinion.upper().startswith("FAIL") else []
