"""Decides what the outcomes of a run's checks mean: what goes back to the model, and how the run ends."""

from collections.abc import Callable

from leadline.auditor.records.evidence import Reason
from leadline.kernel.acceptance import guards
from leadline.kernel.acceptance.criteria import describe_check
from leadline.kernel.acceptance.trials import is_rewritable_test
from leadline.kernel.acceptance.weakened_checks import runs_suite
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.records import Exit, Run, RunEnded

_CODE = (".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".rb", ".cs", ".ex", ".c", ".cpp")


def objection(check: RunCheck, run: Run, fingerprint: Callable[[], str]) -> str | None:
    """Returns what the model must put right. Where the goal may call for it, the model can stand by its work."""
    assert check.outcome
    name, weakened = describe_check(check, run), check.outcome.weakened
    trouble = guards.regression(check) if check.is_guard else _failure(check)
    check.excused = check.is_guard and not (check.holds or trouble or weakened)
    if weakened:
        found = f"The check {name} was weakened; undo this: {'; '.join(weakened[:3])}."
    elif trouble:
        check.caught |= check.outcome.is_contradicted
        found = f"The check {name} fails: {trouble.replace(f'{run.workspace}/', '')}."
    else:
        return None
    if check.by == "experience" or (weakened and check.by != "caller"):
        stands_by_it, check.objected_at = check.objected_at == (now := fingerprint()), now
        return None if stands_by_it else found
    return found


def _failure(check: RunCheck) -> str | None:
    assert check.outcome
    is_missing = check.outcome.reason is Reason.NO_TESTS_RAN
    return check.outcome.detail if check.outcome.is_contradicted or is_missing else None


def conclusion(run: Run, *, acted: bool) -> RunEnded:
    """Returns how a run ends whose review raised no objection."""
    if doubted := next((check for check in run.checks if not (check.holds or check.excused)), None):
        return RunEnded(Exit.UNCHECKED, _doubt(doubted))
    proofs = [check for check in run.checks if check.shows_work]
    if not (proofs and acted):
        return RunEnded(Exit.UNCHECKED, f"Nothing could show that the goal was met: {_why_no_proof(run, acted)}.")
    reason = "What failed before now holds, and no claim was contradicted."
    if all(check.by == "model" and check.without_change is None for check in proofs):
        reason += " That rests on checks that the model chose."
    if any(check.by == "project" and check.excused and check.untried for check in run.checks):
        reason += " The project's tests could not be run, so a regression would not show."
    elif not any(runs_suite(check.evidence) for check in run.checks) and _changed_code(run):
        reason += " No tests of the project were run, so a regression would not show."
    if rewritten := [one.path for one in run.changed if one.lines and one.lines[1] and is_rewritable_test(one.path)]:
        reason += f" It rewrote lines of tests that were there, so read the diff of {', '.join(rewritten[:3])}."
    return RunEnded(Exit.VERIFIED, reason)


def _changed_code(run: Run) -> bool:
    return any(file.how == "changed" and file.path.endswith(_CODE) for file in run.changed)


def _doubt(check: RunCheck) -> str:
    assert check.outcome
    if check.outcome.weakened:
        return f"The tests check less than they did, so see whether you meant that: {check.outcome.weakened[0]}."
    if check.by == "experience":
        return f"A check that was learned earlier fails. If it is out of date, forget {check.learned_as}."
    return f"A check could not tell: {check.outcome.detail}."


def _why_no_proof(run: Run, acted: bool) -> str:
    trials = {check.without_change for check in run.checks}
    if not run.checks:
        return "it has no check"
    if not acted or (run.files and not (run.changed or run.ignored)):
        return "no file was changed, and no check went from failing to passing by its work"
    if "passes" in trials and run.changed and all(is_rewritable_test(file.path) for file in run.changed):
        return "it changed nothing but tests"
    if "passes" in trials:
        return "its tests pass without its change as well"
    if "unknown" in trials:
        return "its tests could not be tried without its change"
    return "no check went from failing to passing"
