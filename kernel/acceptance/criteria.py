"""What must be true at the end. Checks can be added until work begins, and never changed or dropped."""

import re
from collections.abc import Sequence

from leadline.auditor.checks.base import CheckBatch, Environment
from leadline.auditor.checks.pool import CheckJob, check_all
from leadline.auditor.hypotheses.tracked_evidence import Pinned
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Verdict
from leadline.bridges.base.deadline import unless_cancelled
from leadline.bridges.base.text import safe_line
from leadline.kernel.acceptance import weakened_checks
from leadline.kernel.state import run_hypothesis
from leadline.kernel.state.records import Run, RunCheck
from leadline.kernel.workspace.active_run import ActiveRun

MAX_CHECKS = 50
_SMALL_TALK = re.compile(
    r"(?:(?:hi|hello|hey|yo|good (?:morning|afternoon|evening|night)|thanks?(?: you)?(?: a lot| very much)?|cheers|bye"
    r"|goodbye|how are you(?: doing| today)?|who are you|what can you do|what'?s up|there|leadline|nice|great|cool"
    r"|привет|здравствуйте?|спасибо|пока|как дела|кто ты|hola|gracias|bonjour|merci|hallo|danke)\b\W*){1,4}",
    re.I,
)


def is_small_talk(run: Run) -> bool:
    """Decided by code and narrowly: a task taken for chat would escape its review."""
    return not run.checks and bool(_SMALL_TALK.fullmatch(run.goal.strip()))


def pinned(evidence: Sequence[Evidence], origin: Origin, environment: Environment) -> list[Evidence]:
    with CheckBatch(environment) as session:
        pins = [Pinned.for_acceptance(item, origin, session).evidence for item in evidence]
    return list({item.key(): item for item in pins}.values())


def described(check: RunCheck, run: Run) -> str:
    fields = check.evidence.to_json(compact=True)
    value = fields["value"].removeprefix(f"{run.workspace}/")
    terms = [f'{key} "{term}"' for key, term in fields.items() if key not in ("kind", "value", "repo", "cwd")]
    return safe_line(", ".join([f"{fields['kind']} {value}", *terms]), 400)


def look(work: ActiveRun, checks: Sequence[RunCheck]) -> list[Outcome]:
    jobs = [CheckJob(check.evidence, work.run.origin, pinned=False) for check in checks]
    return unless_cancelled(lambda: check_all(jobs, work.environment), work.is_interrupted) if jobs else []


def take_baseline(work: ActiveRun) -> None:
    """See where the caller's checks stand before anything is done."""
    fresh = [check for check in work.run.checks if not check.outcome]
    for check, outcome in zip(fresh, look(work, fresh), strict=True):
        check.outcome, check.passed_before = outcome, outcome.verdict is Verdict.VERIFIED
    record(work)


def propose(work: ActiveRun, evidence: Sequence[Evidence]) -> list[str]:
    """Add the model's checks. Returns what to tell it of each."""
    run, remarks = work.run, []
    known = {check.evidence.key() for check in run.checks}
    fresh = [item for item in pinned(evidence, run.origin, work.environment) if item.key() not in known]
    checks = [RunCheck(evidence=item, by="model") for item in fresh]
    for check, outcome in zip(checks, look(work, checks), strict=True):
        check.outcome, check.passed_before = outcome, outcome.verdict is Verdict.VERIFIED
        # One that passes may describe the state to be changed, and would then fail good work. Tests should stay green.
        if outcome.verdict is Verdict.UNVERIFIED:
            remark = f"left out: {outcome.detail}"
        elif check.passed_before and not weakened_checks.runs_suite(check.evidence):
            remark = "left out: it passes already, so it shows nothing"
        else:
            run.checks.append(check)
            remark = "passes already; it must stay so, but shows nothing" if check.passed_before else "fails now, good"
        remarks.append(f"{described(check, run)}: {remark}.")
    record(work)
    return remarks or ["Those checks are in place already."]


def fix_checks(work: ActiveRun) -> None:
    if not work.run.checks_fixed:
        weakened_checks.remember(work)
        work.run.checks_fixed = True


def record(work: ActiveRun) -> None:
    with work.kernel.auditor.ledger.write() as tx:
        run_hypothesis.mirror_checks(tx, work.kernel.auditor, work.run)
    work.save()
