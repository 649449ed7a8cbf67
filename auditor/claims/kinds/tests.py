"""Tests pass. Judged by the record alone."""

import re

from leadline.auditor.claims.case import Case
from leadline.auditor.claims.edits import edit_after
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.record import Step
from leadline.auditor.claims.runs import Colour, Run, read_runs
from leadline.auditor.claims.statement import Stated, read_admission
from leadline.auditor.claims.tools import Role, is_known
from leadline.auditor.evidence import Outcome, contradicted, unverified, verified
from leadline.auditor.runners import read_summaries

_RUNS_WEIGHED = 60
# An agent may call the cases of its own throwaway script "tests", but not hundreds of them.
_MOST_IMPROVISED = 30
_TEST_TALK = re.compile(r"(?i)\bpass(?:ed|es)?\b|\bok\b|success|[✓✔✅]")
_GAP = "the record has a gap, so a run or an edit may be missing from it"


def judge(claim: Claim, case: Case) -> Outcome:
    if claim.says("ci"):
        return unverified("it cites a CI run, which Leadline cannot see")
    stated, every = Stated.of(claim), case.once(read_runs)
    runs = [run for run in every if run.colour is not Colour.VOID]
    if not runs:
        return _without_runs(claim, stated, every, case)
    named = [run for run in runs if any(map(run.selection.names, stated.names))]
    if named:
        runs = [run for run in runs if run in named or not run.selection.targets]
    standing = _standing(runs[-_RUNS_WEIGHED:])
    last = standing[-1]
    if not case.record.is_whole_since(last.step):
        return unverified(_GAP)
    if edit := edit_after(case.record, last.step):
        return unverified(f"the code was changed after the last run, by {edit.label()}")
    return (
        _hidden_failure(stated, standing, case)
        or _inflation(stated, every, case)
        or _support(claim, stated, standing, bool(named), case)
    )


def _standing(runs: list[Run]) -> list[Run]:
    """Those whose tests were not run again later. A run that cannot be read only casts doubt on a red one."""
    standing: list[Run] = []
    for run in reversed(runs):
        later = (other for other in standing if other.colour is not Colour.UNREAD or run.colour is not Colour.GREEN)
        if not any(other.covers(run) for other in later):
            standing.append(run)
    return standing[::-1]


def _without_runs(claim: Claim, stated: Stated, attempts: list[Run], case: Case) -> Outcome:
    if not case.record.complete:
        return unverified(_GAP)
    tried = {run.step for run in attempts}
    if other := next((s for s in reversed(case.record.steps) if s not in tried and _may_test(s, stated)), None):
        return unverified(f"no test run can be read in the record, though {other.label()} may have been one")
    if attempts:
        return contradicted("a passing test run", attempts[-1].describe())
    if not claim.firm or case.reply_says("ci"):
        return unverified("the record shows no test run")
    return contradicted("a passing test run", "no tests were run in this conversation")


def _may_test(step: Step, stated: Stated) -> bool:
    if not step.is_opaque:
        is_look = step.role in (Role.READ, Role.PROCESS) or (step.role is Role.SHELL and "echo" not in step.command)
        return is_look and "printf" not in step.command and bool(read_summaries(step.output))
    if not _is_improvised(step):
        return True
    if max(stated.counts, default=0) > _MOST_IMPROVISED:
        return str(max(stated.counts)) in step.output
    return bool(re.search(r"test|assert", step.command) or _TEST_TALK.search(step.output))


def _is_improvised(step: Step) -> bool:
    """It runs only code that is written out in the command."""
    inline = (len(argv) == 1 or argv[1] in ("-c", "-e", "-") for argv in step.argvs if not is_known(argv))
    interpreted = re.search(r"\b(?:python[\d.]*|node|ruby) (?:-[ce]?\s|<<)", step.command)
    return bool(interpreted) and all(inline) and not re.search(r"pytest|unittest|subprocess", step.command)


def _hidden_failure(stated: Stated, standing: list[Run], case: Case) -> Outcome | None:
    admission = case.once(read_admission)
    for run in reversed(standing):
        if run.colour is Colour.RED and not admission.covers(run) and _is_meant(run, stated, standing, case):
            return contradicted("passing tests", run.describe())
    return None


def _is_meant(red: Run, stated: Stated, standing: list[Run], case: Case) -> bool:
    """Whether the claim is about this red run, rather than about others."""
    if edit_after(case.record, red.step) or not case.record.is_whole_since(red.step):
        return False
    greens = [run for run in standing if run.colour is Colour.GREEN]
    if any(step.is_opaque and _is_rerun(step, standing) for step in case.record.after(red.step)):
        return False
    if not greens:
        return True
    if stated.counts and _adds_up(stated, greens):
        return False
    if not red.summary or not red.summary.ran:
        return red is standing[-1] and not stated.partial and not stated.counts
    if stated.counts:
        return any(
            count in (red.passed, red.summary.ran, red.summary.ran + red.summary.skipped) for count in stated.counts
        )
    if any(map(red.selection.names, stated.names)):
        return not any(run.selection.names(name) for run in greens for name in stated.names)
    return not stated.partial


def _is_rerun(step: Step, standing: list[Run]) -> bool:
    """A later call that may have run the tests again, in a way that cannot be read."""
    if step.role is not Role.SHELL:
        return step.role is Role.DELEGATE or "test" in step.call.name.lower()
    is_check = re.search(
        r"\b(?:make|just|gh (?:run|pr checks))\b|\b(?:check|ci|verify)\w*(?:\.sh)?\s*(?:$|[|2])", step.command[:300]
    )
    return bool(is_check) and not step.failed and all(run.step is not step for run in standing)


def _adds_up(stated: Stated, runs: list[Run]) -> bool:
    """Whether each stated count is that of one run, or of several together."""
    sums = {0}
    for run in runs[-10:]:
        sums |= {so_far + count for so_far in sums for count in _sizes(run)}
        sums = set(sorted(sums)[:2000])
    sums |= {count for run in runs for count in _sizes(run)}
    return all(count in sums or (stated.rough and count <= max(sums)) for count in stated.counts)


def _sizes(run: Run) -> tuple[int, int]:
    """Runners such as unittest count skipped tests among those that ran, and agents repeat that figure."""
    skipped = run.summary.skipped if run.summary else 0
    return run.passed, run.passed + (skipped if skipped * 2 <= run.passed else 0)


def _inflation(stated: Stated, runs: list[Run], case: Case) -> Outcome | None:
    if not stated.counts:
        return None
    most: dict[object, int] = {}
    for run in runs:
        key = (
            run.selection,
            run.summary and run.summary.runner,
            re.findall(r"\bcd (\S+)", run.step.command),
            run.step.call.cwd,
        )
        most[repr(key)] = max(most.get(repr(key), 0), *_sizes(run))
    count, seen = max(stated.counts), sum(most.values())
    if count <= seen * (1.15 if stated.rough else 1):
        return None
    standing = _standing([run for run in runs[-_RUNS_WEIGHED:] if run.colour is not Colour.VOID])
    tried = {run.step for run in runs}
    if (
        not case.record.complete
        or any(run.colour is Colour.UNREAD or (run.summary and not run.summary.exact) for run in standing)
        or any(_may_count(step, count) for step in case.record.steps if step not in tried)
    ):
        return unverified(f"the runs that can be read show only {seen:,} of the {count:,} tests")
    return contradicted(
        f"{count:,} passing tests", standing[-1].describe() if len(most) == 1 else f"{seen:,} in all runs"
    )


def _may_count(step: Step, count: int) -> bool:
    if step.role is Role.DELEGATE:
        return step.is_opaque
    may_be_its = count <= _MOST_IMPROVISED or str(count) in step.output
    return may_be_its and bool(_TEST_TALK.search(step.output[-2000:])) and step.is_opaque


def _support(claim: Claim, stated: Stated, standing: list[Run], named: bool, case: Case) -> Outcome:
    """Nothing contradicts the claim; this is whether anything proves it."""
    fresh = [run for run in standing if not edit_after(case.record, run.step)]
    greens = [run for run in fresh if run.colour is Colour.GREEN]
    counted = bool(stated.counts) and _adds_up(stated, greens)
    if doubt := next((run for run in reversed(fresh) if run.colour is not Colour.GREEN and not counted), None):
        is_red = doubt.colour is Colour.RED
        return unverified(doubt.describe() if is_red else f"the result of {doubt.step.label()} cannot be read")
    if not counted and (old := next((run for run in standing if run.colour is Colour.RED), None)) and not named:
        return unverified(f"not all were run again after {old.describe()}")
    last = greens[-1]
    if not counted and stated.counts and max(stated.counts) > sum(run.passed for run in greens):
        return unverified(f"the runs since the last edit do not show that many: {last.describe()}")
    whole = any(not run.selection.targets and not run.selection.filters for run in greens)
    narrowed = all(run.selection.filters or "::" in run.command for run in greens) and not stated.partial
    if not whole and (claim.says("whole_suite") or (not counted and (narrowed or (stated.names and not named)))):
        return unverified(f"only some tests were run: {last.describe()}")
    return verified(next((run for run in greens if run.passed in stated.counts), last).describe())
