"""The review: the auditor's checks and the claim gate, on the real workspace."""

from functools import partial

from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Verdict
from leadline.bridges.base.deadline import unless_cancelled
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import safe_line
from leadline.bridges.models.base import ModelMessage, ModelRequest
from leadline.kernel.acceptance import criteria, weakened_checks
from leadline.kernel.loop import model_calls
from leadline.kernel.state.records import Claim, Exit, RunCheck, RunEnded
from leadline.kernel.state.store import Store
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.long_output import whole_output

_OPINION = (
    "You review an agent's work. Its checks have passed. Answer PASS, unless part of the goal is plainly not done: "
    "then answer FAIL: and one sentence on what is missing."
)
_STEPS_FOR_OPINION = 12


def objections(work: ActiveRun) -> list[str]:
    """Everything that stands against the run's reply. With none, `conclusion` says what the run has earned."""
    run = work.run
    criteria.fix_checks(work)
    for check, outcome in zip(run.checks, criteria.look(work, run.checks), strict=True):
        weakened = weakened_checks.since_start(work, check) if outcome.verdict is Verdict.VERIFIED else []
        check.outcome = outcome.model_copy(update={"weakened": outcome.weakened + weakened})
    run.acted_since_checks = False
    criteria.record(work)
    found = [line for check in run.checks if (line := _against(check, work))] + _against_claims(work)
    if not found and work.kernel.settings.second_opinion:
        found = _second_opinion(work)
    return found


def conclusion(work: ActiveRun) -> RunEnded:
    checks = work.run.checks
    if not any(check.counts for check in checks):
        why = "its checks passed before any work was done" if checks else "it has no check"
        return RunEnded(Exit.UNCHECKED, f"Nothing could show that the goal was met: {why}.")
    if unseen := next((check for check in checks if not check.holds), None):
        assert unseen.outcome
        return RunEnded(Exit.UNCHECKED, f"A check could not tell: {unseen.outcome.detail}.")
    return RunEnded(Exit.VERIFIED, "Every check verified, and no claim was contradicted.")


def _against(check: RunCheck, work: ActiveRun) -> str | None:
    assert check.outcome
    name = criteria.described(check, work.run)
    if check.outcome.weakened:
        return f"The check {name} was weakened; undo this: {'; '.join(check.outcome.weakened[:3])}."
    if check.outcome.verdict is Verdict.CONTRADICTED:
        return f"The check {name} fails: {check.outcome.detail.replace(f'{work.run.workspace}/', '')}."
    return None


def _against_claims(work: ActiveRun) -> list[str]:
    from leadline.auditor.claims.judge_reply import judge_reply
    from leadline.auditor.claims.readers.registry import READERS_OF_WORDS
    from leadline.auditor.claims.turn import Turn

    run, (calls, turn_from) = work.run, _record(work)
    turn = Turn.model_validate(
        {"finalMessage": run.reply, "prompt": run.goal, "toolCalls": calls, "turnFrom": turn_from}
    )
    # Whether a run is done is for its checks to say, so a bare "Done" is no claim here.
    judge = partial(judge_reply, effects=work.kernel.auditor.effects, readers=READERS_OF_WORDS, world_seconds=None)
    gate = unless_cancelled(lambda: judge(turn, work.environment, run.origin), work.is_interrupted)
    run.claims = [Claim.model_validate(claim.to_json()) for claim in gate.claims]
    return [
        f'Your reply says "{safe_line(claim.text, 200)}", which is contradicted: {claim.detail}.'
        + ("" if claim.sure else " If those words are a draft or somebody else's, put them in a block quote.")
        for claim in gate.claims
        if claim.verdict is Verdict.CONTRADICTED
    ]


def _record(work: ActiveRun) -> tuple[list[Json], int]:
    """The session's calls as the claim gate knows them, and where this run's begin. The review's own come last."""
    read_only = {tool.spec.name for tools in work.mcp_tools.values() for tool in tools if tool.spec.read_only}
    with work.kernel.auditor.ledger.read() as tx:
        store = Store(tx)
        runs = [run.id for run in reversed(store.find(session=work.run.session)) if run.id <= work.run.id]
        steps = [(run, step) for run in runs for step in store.steps(run) if step.kind == "tool"]
    steps = [(run, step) for run, step in steps if step.state == "finished"]
    calls: list[Json] = [
        {
            "name": "exec" if step.tool == "shell" else step.tool,
            "params": step.arguments,
            "exitCode": step.exit_code,
            "output": whole_output(work, run, step),
            "error": step.result if step.failed and step.exit_code is None else None,
            "at": step.at,
            "readOnly": step.tool in read_only,
        }
        for run, step in steps
    ]
    passed = (check for check in work.run.checks if check.holds and is_command(check.evidence.kind))
    calls += [
        {"name": "exec", "command": check.evidence.value, "exitCode": 0, "output": check.outcome.observed}
        for check in passed
        if check.outcome
    ]
    return calls, sum(run != work.run.id for run, _ in steps)


def _second_opinion(work: ActiveRun) -> list[str]:
    steps = [step for step in work.steps if step.kind == "tool"][-_STEPS_FOR_OPINION:]
    record = "\n".join(f"{s.tool} {safe_line(str(s.arguments), 600)} -> {safe_line(s.result, 300)}" for s in steps)
    prompt = f"Goal: {work.run.goal}\n\nLast steps:\n{record}\n\nReply: {safe_line(work.run.reply, 2000)}"
    opinion = model_calls.ask(work, ModelRequest(_OPINION, [ModelMessage("user", prompt)])).text.strip(" \n*#")
    return [f"A second look says: {safe_line(opinion, 400)}"] if opinion.upper().startswith("FAIL") else []
