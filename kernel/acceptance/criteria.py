"""Manages a run's checks. They can be added until work begins, and are never changed or dropped."""

import re
from collections.abc import Sequence

from leadline.auditor.checks.base import CheckBatch, Environment
from leadline.auditor.checks.pool import CheckJob, check_all
from leadline.auditor.hypotheses.tracked_evidence import Pinned
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Verdict
from leadline.bridges.base.deadline import unless_cancelled
from leadline.bridges.base.text import safe_line
from leadline.kernel.acceptance import weakened_checks
from leadline.kernel.state.records import Run, RunCheck
from leadline.kernel.workspace.run_workspace import RunWorkspace

MAX_CHECKS = 50
_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|yo|good (?:morning|afternoon|evening|night)|thanks?(?: you)?(?: a lot| very much)?|cheers|bye"
    r"|goodbye|how are you(?: doing| today)?|who are you|what can you do|what'?s up|there|leadline|nice|great|cool"
    r"|привет|здравствуйте?|спасибо|пока|как дела|кто ты|hola|gracias|bonjour|merci|hallo|danke)\b\W*){1,4}",
    re.I,
)


def is_small_talk(run: Run) -> bool:
    """Returns whether the goal is mere chat. The test is narrow, because a task taken for chat escapes its review."""
    return not run.checks and bool(_SMALL_TALK.fullmatch(run.goal.strip()))


def pin(evidence: Sequence[Evidence], origin: Origin, environment: Environment) -> list[Evidence]:
    with CheckBatch(environment) as batch:
        pins = [Pinned.for_acceptance(item, origin, batch).evidence for item in evidence]
    return list({item.key(): item for item in pins}.values())


def describe_check(check: RunCheck, run: Run) -> str:
    fields = check.evidence.to_json(compact=True)
    value = fields["value"].removeprefix(f"{run.workspace}/")
    terms = [f'{key} "{term}"' for key, term in fields.items() if key not in ("kind", "value", "repo", "cwd")]
    return safe_line(", ".join([f"{fields['kind']} {value}", *terms]), 400)


def run_checks(workspace: RunWorkspace, checks: Sequence[RunCheck]) -> list[Outcome]:
    jobs = [CheckJob(check.evidence, workspace.run.origin, pinned=False) for check in checks]
    return unless_cancelled(lambda: check_all(jobs, workspace.environment), workspace.is_interrupted) if jobs else []


def take_baseline(workspace: RunWorkspace, checks: Sequence[RunCheck]) -> None:
    """Runs the new checks, and notes which of them pass before any work is done."""
    fresh = [check for check in checks if not check.outcome]
    for check, outcome in zip(fresh, run_checks(workspace, fresh), strict=True):
        check.outcome, check.passed_before = outcome, outcome.verdict is Verdict.VERIFIED


def propose(workspace: RunWorkspace, evidence: Sequence[Evidence]) -> list[str]:
    """Adds the model's checks to the run, and returns what to tell the model about each."""
    run, remarks = workspace.run, []
    known = {check.evidence.key() for check in run.checks}
    fresh = [item for item in pin(evidence, run.origin, workspace.environment) if item.key() not in known]
    checks = [RunCheck(evidence=item, by="model") for item in fresh]
    take_baseline(workspace, checks)
    for check in checks:
        # One that passes may describe the state to be changed, and would then fail good work. Tests should stay green.
        if check.outcome and check.outcome.verdict is Verdict.UNVERIFIED:
            remark = f"left out: {check.outcome.detail}"
        elif check.passed_before and not weakened_checks.runs_suite(check.evidence):
            remark = "left out: it passes already, so it shows nothing"
        else:
            run.checks.append(check)
            remark = "passes already; it must stay so, but shows nothing" if check.passed_before else "fails now, good"
        remarks.append(f"{describe_check(check, run)}: {remark}.")
    return remarks or ["Those checks are in place already."]


def freeze_checks(workspace: RunWorkspace) -> None:
    if not workspace.run.checks_fixed:
        weakened_checks.take_snapshot(workspace)
        workspace.run.checks_fixed = True
