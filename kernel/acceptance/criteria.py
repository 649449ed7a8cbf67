"""Manages the checks that the caller and the model choose. None is ever changed or dropped."""

from collections.abc import Sequence
from pathlib import Path

from leadline.auditor.checks.base import CheckBatch, Environment
from leadline.auditor.checks.pool import CheckJob, check_all
from leadline.auditor.checks.registry import is_command
from leadline.auditor.hypotheses.tracked_evidence import Pinned
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, Verdict
from leadline.bridges.base.deadline import unless_cancelled
from leadline.bridges.base.text import safe_line
from leadline.bridges.shell import simple_commands
from leadline.bridges.test_command.discovery import in_own_environment
from leadline.kernel.acceptance.weakened_checks import runs_suite
from leadline.kernel.state.checks import FailingTests, RunCheck
from leadline.kernel.state.records import Run
from leadline.kernel.workspace.run_workspace import RunWorkspace

MAX_CHECKS = 50
_ONCE_SEEN_TO_FAIL = "it will count if its new tests fail without your change and pass with it"


def pin(evidence: Sequence[Evidence], origin: Origin, environment: Environment) -> list[Evidence]:
    with CheckBatch(environment) as batch:
        pins = [Pinned.for_acceptance(item, origin, batch).evidence for item in evidence]
    return list({item.key(): item for item in pins}.values())


def relocate(evidence: Evidence, old: str, new: str) -> Evidence:
    """Returns the same check, of the same files in another folder."""
    places = {"cwd": evidence.cwd, "repo": evidence.repo, "value": evidence.value if evidence.kind == "file" else None}
    inside = {key: Path(path) for key, path in places.items() if path and Path(path).is_relative_to(old)}
    return evidence.model_copy(update={key: str(new / path.relative_to(old)) for key, path in inside.items()})


def for_this_project(evidence: Evidence, run: Run) -> Evidence:
    if not is_command(evidence.kind) or evidence.cwd != run.workspace or (evidence.model_extra or {}).get("commit"):
        return evidence
    return evidence.model_copy(
        update={"value": in_own_environment(evidence.value, Path(run.workspace), Path(run.source))}
    )


def describe_check(check: RunCheck, run: Run) -> str:
    fields = check.evidence.to_json(compact=True)
    value, unsaid = (
        fields["value"].removeprefix(f"{run.workspace}/"),
        ("kind", "value", "repo", "cwd", "timeoutSeconds"),
    )
    terms = [f'{key} "{term}"' for key, term in fields.items() if key not in unsaid]
    return safe_line(", ".join([f"{fields['kind']} {value}", *terms]), 400)


def run_checks(
    workspace: RunWorkspace, checks: Sequence[RunCheck], why: str, where: Environment | None = None
) -> list[Outcome]:
    """Runs the checks. `why` begins the line that a watcher is shown meanwhile."""
    if not checks:
        return []
    names = ", ".join(describe_check(check, workspace.run) for check in checks)
    workspace.on_status(f"{why}: {safe_line(names, 200)}")
    jobs = [CheckJob(check.evidence, workspace.run.origin, pinned=False) for check in checks]
    return unless_cancelled(lambda: check_all(jobs, where or workspace.environment), workspace.is_interrupted)


def failing_in(outcome: Outcome) -> FailingTests | None:
    """Returns what failed, or None if nothing did. Failing tests count even if the sandbox may be to blame."""
    from leadline.bridges.test_output import read_summary

    if not outcome.flaky and (summary := read_summary(outcome.printed)) and summary.red:
        return FailingTests(
            count=summary.failed + summary.errors, names=[safe_line(n, 200) for n in summary.failed_tests]
        )
    return FailingTests(count=1) if outcome.is_contradicted else None


def note_baseline(check: RunCheck, outcome: Outcome) -> None:
    check.passed_before = outcome.is_verified or outcome.flaky
    check.failing_before = FailingTests() if outcome.reason is Reason.NO_TESTS_RAN else failing_in(outcome)
    could_not_tell = not (check.passed_before or check.failing_before)
    check.untried = could_not_tell and (check.is_guard or outcome.reason is Reason.TIMED_OUT)


def take_baseline(workspace: RunWorkspace, checks: Sequence[RunCheck]) -> None:
    """Runs the new checks, and notes how they stand before any work is done."""
    fresh = [check for check in checks if not check.outcome]
    for check, outcome in zip(fresh, run_checks(workspace, fresh, "Before the work"), strict=True):
        check.outcome = outcome
        note_baseline(check, outcome)


def propose(workspace: RunWorkspace, evidence: Sequence[Evidence]) -> list[str]:
    """Adds the model's checks to the run, and returns what to tell the model about each."""
    run = workspace.run
    known = {check.evidence.key() for check in run.checks}
    pins = (for_this_project(item, run) for item in pin(evidence, run.origin, workspace.environment))
    fresh = [item for item in pins if item.key() not in known]
    checks = [RunCheck(evidence=item, by="model", untried=run.checks_fixed) for item in fresh]
    if not run.checks_fixed:
        take_baseline(workspace, checks)
    remarks = []
    for check in checks:
        is_kept, remark = _standing(check)
        run.checks += [check] * is_kept
        remarks.append(f"{describe_check(check, run)}: {'' if is_kept else 'left out: '}{remark}.")
    return remarks or ["Those checks are in place already."]


def _standing(check: RunCheck) -> tuple[bool, str]:
    """Returns whether a check of the model's is kept, and why. Tests can be tried without the change at any time."""
    is_tests = runs_suite(check.evidence)
    if not check.outcome:
        return is_tests, _ONCE_SEEN_TO_FAIL if is_tests else "work has begun, so only tests can still be added"
    if check.outcome.verdict is Verdict.UNVERIFIED:
        is_awaited = is_tests and (check.outcome.reason is Reason.NO_TESTS_RAN or _names_a_missing_file(check.evidence))
        check.untried |= is_awaited
        return is_awaited, f"it has no tests yet; {_ONCE_SEEN_TO_FAIL}" if is_awaited else check.outcome.detail
    if check.passed_before:
        # It may describe the state to be changed, and would then fail good work. Tests should stay green.
        kept = f"it passes already, and must stay so; {_ONCE_SEEN_TO_FAIL}"
        return is_tests, kept if is_tests else "it passes already, so it shows nothing"
    return True, "fails now, good"


def _names_a_missing_file(evidence: Evidence) -> bool:
    words = (word.partition("::")[0] for argv in simple_commands(evidence.value) for word in argv[1:])
    paths = (word for word in words if ("/" in word or "." in word) and not word.startswith("-") and len(word) < 250)
    return any(not Path(evidence.cwd or ".", word).exists() for word in paths)
