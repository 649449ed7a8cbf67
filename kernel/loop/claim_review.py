"""Puts a run's reply before the claim gate."""

from functools import partial

from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.deadline import unless_cancelled
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import safe_line
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.checks import RunCheck, RunClaim
from leadline.kernel.state.records import Run
from leadline.kernel.tools import mcp


def says_done(run: Run) -> bool:
    """Returns whether the reply reports work as done, as it may to a request that was worded as a question."""
    from leadline.auditor.claims.readers import done_reader
    from leadline.auditor.claims.readers.passage import Passage

    return bool(done_reader.read(Passage(run.reply, run.goal)))


def objections(active: ActiveRun) -> list[str]:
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
    """Returns the session's calls for the claim gate, and where this run's begin. The review's own come last."""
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
    commands = [check for check in active.run.checks if check.outcome and is_command(check.evidence.kind)]
    still_red = [check for check in commands if check.excused and check.outcome and check.outcome.is_contradicted]
    calls += [_as_call(check, active) for check in (*still_red, *(check for check in commands if check.holds))]
    return calls, sum(run != active.run.id for run, _ in steps)


def _as_call(check: RunCheck, active: ActiveRun) -> Json:
    assert check.outcome
    output = active.masker.mask(check.outcome.printed or check.outcome.observed)
    return {"name": "exec", "command": check.evidence.value, "exitCode": int(not check.holds), "output": output}
