"""Sets a run's checks before its work, and reviews its reply with them and the claim gate, on the real workspace."""

from leadline.auditor.records.evidence import Reason
from leadline.bridges.base.text import safe_line
from leadline.bridges.models.base import ModelMessage, ModelRequest
from leadline.kernel.acceptance import criteria, goals, guards, trials, verdict, weakened_checks
from leadline.kernel.loop import claim_review, model_calls
from leadline.kernel.loop.active_run import ActiveRun
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.records import Exit, RunEnded

_OPINION = (
    "You review an agent's work. Its checks have passed. Answer PASS, unless part of the goal is plainly not done: "
    "then answer FAIL: and one sentence on what is missing."
)
_STEPS_FOR_OPINION = 12


def before_acting(active: ActiveRun, *, only_runs_tests: bool) -> None:
    """Notes how things stand. Running the tests is no work yet, so the model may still plan after it."""
    run, workspace = active.run, active.workspace
    if not run.changes_unknown:
        workspace.changes.before_call(others_may_write=not workspace.processes)
    if not run.checks_fixed and not only_runs_tests:
        _fix_checks(active)
    run.acted_since_checks = True


def _fix_checks(active: ActiveRun) -> None:
    guards.add_suites(active.workspace, active.settings)
    guards.add_learned(active.workspace, active.learned_checks())
    weakened_checks.take_snapshot(active.workspace)
    active.run.checks_fixed = True
    active.save_checks()


def objections(active: ActiveRun) -> list[str]:
    """Runs the checks and judges the reply, and returns every objection. With none, `conclusion` gives the exit."""
    run = active.run
    if active.workspace.processes:
        active.workspace.changes.after_call()
    if _only_answers(active):
        run.checks = []
    elif run.checks_fixed or run.changed:
        run.checks_fixed = True
        guards.add_learned(active.workspace, active.learned_checks(), late=True)
    if run.changed:
        guards.add_suites(active.workspace, active.settings, late=True)
    _run_checks(active)
    found = [line for check in run.checks if (line := verdict.objection(check, run, active.fingerprints.take))]
    found += claim_review.objections(active)
    if not found:
        trials.try_without_change(active.workspace)
    active.save_checks()
    return found or (_second_opinion(active) if active.settings.second_opinion else [])


def _run_checks(active: ActiveRun) -> None:
    run, workspace = active.run, active.workspace
    due = [check for check in run.checks if not _was_too_slow(check)]
    for check, outcome in zip(due, criteria.run_checks(workspace, due, "Checking"), strict=True):
        weakened = (
            [] if outcome.is_contradicted and not check.is_guard else weakened_checks.since_start(workspace, check)
        )
        check.outcome = outcome.model_copy(update={"weakened": outcome.weakened + weakened})
    run.acted_since_checks = False
    failing = (check for check in due if check.outcome and criteria.failing_in(check.outcome))
    trials.find_baselines(workspace, [check for check in failing if check.is_guard and check.untried])


def _was_too_slow(check: RunCheck) -> bool:
    """Returns whether a suite ran out of time before the work. Waiting as long again would show nothing."""
    return check.is_guard and check.untried and bool(check.outcome and check.outcome.reason is Reason.TIMED_OUT)


def _only_answers(active: ActiveRun) -> bool:
    run = active.run
    has_acted = run.changed or run.changes_unknown or any(grant.kind != "read" for grant in run.grants)
    return not has_acted and goals.is_question(run)


def conclusion(active: ActiveRun) -> RunEnded:
    if _only_answers(active) and not claim_review.says_done(active.run):
        return RunEnded(Exit.ANSWERED, "It was a question, and nothing was changed.")
    return verdict.conclusion(active.run, acted=any(step.tool not in ("", "plan") for step in active.steps))


def _second_opinion(active: ActiveRun) -> list[str]:
    steps = [step for step in active.steps if step.kind == "tool"][-_STEPS_FOR_OPINION:]
    record = "\n".join(f"{s.tool} {safe_line(str(s.arguments), 600)} -> {safe_line(s.result, 300)}" for s in steps)
    prompt = f"Goal: {active.run.goal}\n\nLast steps:\n{record}\n\nReply: {safe_line(active.run.reply, 2000)}"
    opinion = model_calls.ask(active, ModelRequest(_OPINION, [ModelMessage("user", prompt)])).text.strip(" \n*#")
    return [f"A second look says: {safe_line(opinion, 400)}"] if opinion.upper().startswith("FAIL") else []
