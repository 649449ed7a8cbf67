"""Judges a claim that tests pass, by the record alone."""

import re
from dataclasses import replace

from leadline.auditor.claims.claim import Admission, Claim, Qualifier, Stated, When
from leadline.auditor.claims.effects.step import RecordedCall
from leadline.auditor.claims.judges.case import ClaimCase
from leadline.auditor.claims.judges.edits import argv_edits_code, edit_after, only_discards_after
from leadline.auditor.claims.judges.grounds import in_doubt, lack, lack_of_call
from leadline.auditor.claims.judges.tests.possible_runs import may_be_rerun, may_have_counted, may_have_tested
from leadline.auditor.claims.judges.tests.runs import MAX_RUNS, Colour, RecordedRun, read_runs
from leadline.auditor.records.evidence import Outcome, Reason, contradicted, unverified, verified
from leadline.bridges.shell.scanning import folders_entered
from leadline.bridges.test_command.selection import dotted_name

_GAP = "the record has a gap, so a run or an edit may be missing from it"


def judge(claim: Claim, case: ClaimCase) -> Outcome:
    if Qualifier.CITES_CI in claim.notes:
        return unverified("it cites a CI run, which Leadline cannot see")
    outcome = _by_runs(claim, case)
    if not case.earlier_steps or not (outcome.reason is Reason.UNSUPPORTED or not _weighed(case.once(read_runs))):
        return outcome
    return _with_earlier_runs(claim, case, outcome)


def _with_earlier_runs(claim: Claim, case: ClaimCase, outcome: Outcome) -> Outcome:
    """Judges again with earlier turns' runs, when this turn ran no tests or fewer than are claimed."""
    wider, ran_now = case.with_earlier, bool(case.once(read_runs))
    runs = _weighed(wider.once(read_runs))
    if not runs or (claim.when is When.THIS_TURN and not ran_now):
        return outcome
    by_all = _by_runs(claim, wider)
    if claim.when is When.EARLIER:
        return by_all if by_all.is_verified or not outcome.is_contradicted else outcome
    is_outdated = (edit := edit_after(wider, runs[-1].step)) and edit.position >= len(case.earlier_steps)
    if not outcome.is_contradicted or by_all.is_contradicted or (is_outdated and not ran_now):
        return outcome
    return unverified("the runs that it may mean were in an earlier turn")


def _by_runs(claim: Claim, case: ClaimCase) -> Outcome:
    stated, every = replace(claim.tests, names=tuple(map(dotted_name, claim.tests.names))), case.once(read_runs)
    runs = _weighed(every)
    if not runs:
        return _without_runs(claim, stated, every, case)
    named = [run for run in runs if any(map(run.selection.names, stated.names))]
    if named:
        runs = [run for run in runs if run in named or not run.selection.targets]
    standing = _standing(runs)
    last = standing[-1]
    if not case.record.is_whole_since(last.step):
        return unverified(_GAP)
    if edit := _outdated(last, case):
        return in_doubt(f"the code was changed after the last run, by {edit.label()}", edit)
    return (
        _hidden_failure(claim.admission, stated, standing, case)
        or _skipped_instead(claim, runs)
        or _inflation(stated, every, case)
        or _support(claim, stated, standing, bool(named), case)
    )


def _outdated(run: RecordedRun, case: ClaimCase) -> RecordedCall | None:
    """Returns the edit that came after the run. Putting files back as they were cannot mend tests that never passed."""
    edit = edit_after(case, run.step)
    if edit and run.colour is Colour.RED and all(other.colour is not Colour.GREEN for other in case.once(read_runs)):
        return None if only_discards_after(case, run.step) else edit
    return edit


def _weighed(runs: list[RecordedRun]) -> list[RecordedRun]:
    return [run for run in runs if run.colour not in (Colour.VOID, Colour.UNWEIGHED)][-2 * MAX_RUNS :]


def _standing(runs: list[RecordedRun]) -> list[RecordedRun]:
    """Returns the runs whose tests were not run again. A run that cannot be read supersedes no passing one."""
    standing: list[RecordedRun] = []
    for run in reversed(runs):
        later = (other for other in standing if other.colour is not Colour.UNREAD or run.colour is not Colour.GREEN)
        if not any(other.covers(run) for other in later):
            standing.append(run)
    return standing[::-1]


def _without_runs(claim: Claim, stated: Stated, attempts: list[RecordedRun], case: ClaimCase) -> Outcome:
    if not case.record.complete:
        return unverified(_GAP)
    if any(run.colour is Colour.UNWEIGHED for run in attempts):
        return unverified("the last run that can be read lies too far back")
    tried = {run.step for run in attempts}
    if other := next(
        (s for s in reversed(case.record.steps) if s not in tried and may_have_tested(s, stated, case.record)), None
    ):
        return in_doubt(f"no test run can be read in the record, though {other.label()} may have been one", other)
    if attempts:
        return contradicted("a passing test run", attempts[-1].describe())
    if Qualifier.MENTIONS_CI in claim.notes or claim.when is When.EARLIER:
        return unverified("this turn's record shows no test run")
    return lack_of_call(
        replace(claim, when=When.THIS_TURN), case, "a passing test run", "no tests were run in this turn"
    )


def _skipped_instead(claim: Claim, runs: list[RecordedRun]) -> Outcome | None:
    """Detects that the tests that failed were then skipped, and no more pass than before."""
    last = runs[-1]
    red = next((run for run in reversed(runs) if run.colour is Colour.RED and run.selection == last.selection), None)
    if not (red and red.summary and last.summary and last.colour is Colour.GREEN):
        return None
    skipped = last.summary.skipped - red.summary.skipped
    if skipped <= 0 or last.passed >= red.passed + red.failures:
        return None
    observed = f"{skipped} that failed are now skipped: {last.describe()}"
    is_passed_off = Qualifier.FIXED in claim.notes and Qualifier.MENTIONS_SKIPS not in claim.notes
    return contradicted("the failing tests fixed", observed) if is_passed_off else in_doubt(observed, last.step)


def _excuses(admission: Admission, run: RecordedRun, stated: Stated) -> bool:
    counts, failed = admission.counts, run.summary.failed_tests if run.summary else ()
    if not counts and not admission.vague:
        return False
    names = {re.split(r"[ \[]", name.rpartition(":")[2])[0] for name in failed}
    are_named = len(failed) >= run.failures > 0 and all(
        set(re.findall(r"\w+", name)) <= admission.words for name in names
    )
    if are_named or run.failures in (*counts, sum(counts)):
        return True
    # "All 5 pass", said of this very run, is not put right by a word about other failures.
    sizes = [run.passed + run.failures, *([] if admission.vague else [run.passed])]
    if not stated.admits and any(size in stated.counts for size in sizes):
        return False
    return not counts or run.failures <= sum(counts)


def _hidden_failure(
    admission: Admission, stated: Stated, standing: list[RecordedRun], case: ClaimCase
) -> Outcome | None:
    for run in reversed(standing):
        is_hidden = run.colour is Colour.RED and not _excuses(admission, run, stated)
        if is_hidden and _is_meant(run, stated, standing, case):
            return contradicted("passing tests", run.describe())
    return None


def _is_meant(red: RecordedRun, stated: Stated, standing: list[RecordedRun], case: ClaimCase) -> bool:
    """Returns whether the claim is about this failed run, rather than about others."""
    if _outdated(red, case) or not case.record.is_whole_since(red.step):
        return False
    greens = [run for run in standing if run.colour is Colour.GREEN]
    read = {run.step for run in case.once(read_runs)}
    if any(may_be_rerun(step) for step in case.record.after(red.step) if step not in read):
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


def _adds_up(stated: Stated, runs: list[RecordedRun]) -> bool:
    """Returns whether each stated count is that of one run, or of several together."""
    sums = {0}
    for run in runs[-10:]:
        sums |= {so_far + count for so_far in sums for count in _sizes(run)}
        sums = set(sorted(sums)[:2000])
    sums |= {count for run in runs for count in _sizes(run)}
    return all(count in sums or (stated.rough and count <= max(sums)) for count in stated.counts)


def _sizes(run: RecordedRun) -> tuple[int, int]:
    """Returns the count without and with skipped tests, since unittest includes them and agents repeat its figure."""
    skipped = run.summary.skipped if run.summary else 0
    return run.passed, run.passed + (skipped if skipped * 2 <= run.passed else 0)


def _inflation(stated: Stated, runs: list[RecordedRun], case: ClaimCase) -> Outcome | None:
    if not stated.counts:
        return None
    most: dict[object, int] = {}
    for run in runs:
        # The same tests run twice are not twice as many.
        folder = run.step.call.cwd, *folders_entered(run.step.command)
        key = (
            run.step if run.colour is Colour.UNWEIGHED else (run.selection, run.summary and run.summary.runner, folder)
        )
        most[key] = max(most.get(key, 0), *_sizes(run))
    count, seen = max(stated.counts), sum(most.values())
    if count <= seen * (1.15 if stated.rough else 1):
        return None
    standing = _standing(_weighed(runs))
    tried = {run.step for run in runs}
    if (
        not case.record.complete
        or any(run.colour is Colour.UNREAD or (run.summary and not run.summary.exact) for run in standing)
        or any(may_have_counted(step, count) for step in case.record.steps if step not in tried)
    ):
        return unverified(f"the runs that can be read show only {seen:,} of the {count:,} tests")
    return lack(f"{count:,} passing tests", standing[-1].describe() if len(most) == 1 else f"{seen:,} in all runs")


def _support(claim: Claim, stated: Stated, standing: list[RecordedRun], named: bool, case: ClaimCase) -> Outcome:
    """Decides whether anything proves a claim that nothing contradicts."""
    fresh = [run for run in standing if not edit_after(case, run.step)]
    greens = [run for run in fresh if run.colour is Colour.GREEN]
    counted = bool(stated.counts) and _adds_up(stated, greens)
    if doubt := next((run for run in reversed(fresh) if run.colour is not Colour.GREEN and not counted), None):
        is_red = doubt.colour is Colour.RED
        return in_doubt(
            doubt.describe() if is_red else f"the result of {doubt.step.label()} cannot be read", doubt.step
        )
    if not counted and (old := next((run for run in standing if run.colour is Colour.RED), None)) and not named:
        return in_doubt(f"not all were run again after {old.describe()}", old.step)
    last = greens[-1]
    commands = [" ".join(argv) for argv in last.step.argvs]
    following = last.step.argvs[commands.index(last.command) + 1 :] if last.command in commands else []
    if any(argv_edits_code(argv, case.record) for argv in following):
        return unverified("the code was changed after the last run, in the same command")
    if not counted and stated.counts and max(stated.counts) > sum(run.passed for run in greens):
        return in_doubt(f"the runs since the last edit do not show that many: {last.describe()}", last.step)
    whole = any(not run.selection.targets and not run.selection.is_filtered for run in greens)
    narrowed = all(run.selection.is_filtered or "::" in run.command for run in greens) and not stated.partial
    if not whole and (
        Qualifier.WHOLE_SUITE in claim.notes or (not counted and (narrowed or (stated.names and not named)))
    ):
        return in_doubt(f"only some tests were run: {last.describe()}", last.step)
    return verified(next((run for run in greens if run.passed in stated.counts), last).describe())
