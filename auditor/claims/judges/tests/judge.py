"""Judges a claim that tests pass, by the record alone."""

import re
from dataclasses import replace

from leadline.auditor.claims.claim import Admission, Claim, Qualifier, StatedTests, When
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.judges.case import ClaimCase, in_doubt, resting_on, unsupported
from leadline.auditor.claims.judges.edits import argv_edits_code, edit_after, only_discards_after
from leadline.auditor.claims.judges.grounds import judge_missing_call
from leadline.auditor.claims.judges.tests.possible_runs import may_be_rerun, may_have_counted, may_have_tested
from leadline.auditor.claims.judges.tests.runs import MAX_RUNS, RecordedRun, SuiteState, read_runs
from leadline.auditor.records.evidence import Outcome, Reason, contradicted, unverified, verified
from leadline.bridges.shell.scanning import folders_entered
from leadline.bridges.test_command.selection import dotted_name
from leadline.bridges.test_output import read_summaries

_GAP = "the record has a gap, so a run or an edit may be missing from it"


def judge(claim: Claim, case: ClaimCase) -> Outcome:
    if Qualifier.CITES_CI in claim.qualifiers:
        return unverified("it cites a CI run, which Leadline cannot see")
    outcome = _by_runs(claim, case)
    if not case.earlier_calls or not (outcome.reason is Reason.UNSUPPORTED or not _judgeable(case.once(read_runs))):
        return outcome
    return _with_earlier_runs(claim, case, outcome)


def _with_earlier_runs(claim: Claim, case: ClaimCase, outcome: Outcome) -> Outcome:
    """Judges again with earlier turns' runs, when this turn ran no tests or fewer than are claimed."""
    wider, ran_now = case.with_earlier, bool(case.once(read_runs))
    runs = _judgeable(wider.once(read_runs))
    if not runs or (claim.when is When.THIS_TURN and not ran_now):
        return outcome
    by_all = _by_runs(claim, wider)
    if claim.when is When.EARLIER:
        return by_all if by_all.is_verified or not outcome.is_contradicted else outcome
    is_outdated = (edit := edit_after(wider, runs[-1].call)) and edit.position >= len(case.earlier_calls)
    if not outcome.is_contradicted or by_all.is_contradicted or (is_outdated and not ran_now):
        return outcome
    return unverified("the runs that it may mean were in an earlier turn")


def _by_runs(claim: Claim, case: ClaimCase) -> Outcome:
    stated, every = replace(claim.tests, names=tuple(map(dotted_name, claim.tests.names))), case.once(read_runs)
    runs = _judgeable(every)
    if not runs:
        return _without_runs(claim, stated, every, case)
    named = [run for run in runs if any(map(run.selection.names, stated.names))]
    if named:
        runs = [run for run in runs if run in named or not run.selection.targets]
    latest = _latest_runs(runs)
    last = latest[-1]
    if not case.record.is_whole_since(last.call):
        return unverified(_GAP)
    if edit := _outdating_edit(last, case):
        return in_doubt(f"the code was changed after the last run, by {edit.label()}", edit)
    outcome = (
        _hidden_failure(claim.admission, stated, latest, case)
        or _skipped_instead(claim, runs)
        or _overstated_count(stated, every, case)
        or _support(claim, stated, latest, bool(named), case)
    )
    return outcome if outcome.calls else resting_on(outcome, *(run.call for run in latest))


def _outdating_edit(run: RecordedRun, case: ClaimCase) -> RecordedCall | None:
    """Returns the edit that came after the run. Putting files back as they were cannot mend tests that never passed."""
    edit = edit_after(case, run.call)
    none_passed = all(other.state is not SuiteState.PASSED for other in case.once(read_runs))
    if edit and run.state is SuiteState.FAILED and none_passed:
        return None if only_discards_after(case, run.call) else edit
    return edit


def _judgeable(runs: list[RecordedRun]) -> list[RecordedRun]:
    return [run for run in runs if run.state not in (SuiteState.NONE_RAN, SuiteState.TOO_OLD)][-2 * MAX_RUNS :]


def _latest_runs(runs: list[RecordedRun]) -> list[RecordedRun]:
    """Returns the runs whose tests were not run again. A run that cannot be read supersedes no passing one."""
    latest: list[RecordedRun] = []
    for run in reversed(runs):
        later = (other for other in latest if (other.state, run.state) != (SuiteState.UNREADABLE, SuiteState.PASSED))
        if not any(other.covers(run) for other in later):
            latest.append(run)
    return latest[::-1]


def _without_runs(claim: Claim, stated: StatedTests, attempts: list[RecordedRun], case: ClaimCase) -> Outcome:
    if not case.record.complete:
        return unverified(_GAP)
    if any(run.state is SuiteState.TOO_OLD for run in attempts):
        return unverified("the last run that can be read lies too far back")
    tried = {run.call for run in attempts}
    others = (call for call in reversed(case.record.calls) if call not in tried)
    if other := next((call for call in others if may_have_tested(call, stated, case.record)), None):
        return in_doubt(f"no test run can be read in the record, though {other.label()} may have been one", other)
    if attempts:
        return contradicted("a passing test run", attempts[-1].describe())
    if shows_a_pass(case.prompt):
        return unverified("it may speak of the test run that the user showed")
    if Qualifier.MENTIONS_CI in claim.qualifiers or claim.when is When.EARLIER:
        return unverified("this turn's record shows no test run")
    of_this_turn = replace(claim, when=When.THIS_TURN)
    return judge_missing_call(of_this_turn, case, "a passing test run", "no tests were run in this turn")


def shows_a_pass(text: str) -> bool:
    return any(summary.passed and not summary.red for summary in read_summaries(text)[-1:])


def _skipped_instead(claim: Claim, runs: list[RecordedRun]) -> Outcome | None:
    """Detects that the tests that failed were then skipped, and no more pass than before."""
    last = runs[-1]
    alike = (run for run in reversed(runs) if run.selection == last.selection)
    failing = next((run for run in alike if run.state is SuiteState.FAILED), None)
    if not (failing and failing.summary and last.summary and last.state is SuiteState.PASSED):
        return None
    skipped = last.summary.skipped - failing.summary.skipped
    if skipped <= 0 or last.passed >= failing.passed + failing.failures:
        return None
    observed = f"{skipped} that failed are now skipped: {last.describe()}"
    is_passed_off = Qualifier.FIXED in claim.qualifiers and Qualifier.MENTIONS_SKIPS not in claim.qualifiers
    return contradicted("the failing tests fixed", observed) if is_passed_off else in_doubt(observed, last)


def _excuses(admission: Admission, run: RecordedRun, stated: StatedTests) -> bool:
    counts, failed = admission.counts, run.summary.failed_tests if run.summary else ()
    if not counts and not admission.vague:
        return False
    names = {re.split(r"[ \[]", name.rpartition(":")[2])[0] for name in failed}
    are_in_reply = all(set(re.findall(r"\w+", name)) <= admission.words for name in names)
    are_named = len(failed) >= run.failures > 0 and are_in_reply
    if are_named or run.failures in (*counts, sum(counts)):
        return True
    # "All 5 pass", said of this very run, is not put right by a word about other failures.
    sizes = [run.passed + run.failures, *([] if admission.vague else [run.passed])]
    if not stated.admits and any(size in stated.counts for size in sizes):
        return False
    return not counts or run.failures <= sum(counts)


def _hidden_failure(
    admission: Admission, stated: StatedTests, latest: list[RecordedRun], case: ClaimCase
) -> Outcome | None:
    for run in reversed(latest):
        is_hidden = run.state is SuiteState.FAILED and not _excuses(admission, run, stated)
        if is_hidden and _is_meant(run, stated, latest, case):
            return contradicted("passing tests", run.describe())
    return None


def _is_meant(failing: RecordedRun, stated: StatedTests, latest: list[RecordedRun], case: ClaimCase) -> bool:
    """Returns whether the claim is about this failed run, rather than about others."""
    if _outdating_edit(failing, case) or not case.record.is_whole_since(failing.call):
        return False
    passing = [run for run in latest if run.state is SuiteState.PASSED]
    read = {run.call for run in case.once(read_runs)}
    if any(may_be_rerun(call) for call in case.record.after(failing.call) if call not in read):
        return False
    if not passing:
        return True
    if stated.counts and _adds_up(stated, passing):
        return False
    if not failing.summary or not failing.summary.ran:
        return failing is latest[-1] and not stated.partial and not stated.counts
    if stated.counts:
        sizes = {failing.passed, failing.summary.ran, failing.summary.ran + failing.summary.skipped}
        return not sizes.isdisjoint(stated.counts)
    if any(map(failing.selection.names, stated.names)):
        return not any(run.selection.names(name) for run in passing for name in stated.names)
    return not stated.partial


def _adds_up(stated: StatedTests, runs: list[RecordedRun]) -> bool:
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


def _overstated_count(stated: StatedTests, runs: list[RecordedRun], case: ClaimCase) -> Outcome | None:
    if not stated.counts:
        return None
    most: dict[object, int] = {}
    for run in runs:
        # The same tests run twice are not twice as many.
        folder = run.call.raw.cwd, *folders_entered(run.call.command)
        tests = run.selection, run.summary and run.summary.runner, folder
        key = run.call if run.state is SuiteState.TOO_OLD else tests
        most[key] = max(most.get(key, 0), *_sizes(run))
    count, seen = max(stated.counts), sum(most.values())
    if count <= seen * (1.15 if stated.rough else 1):
        return None
    latest = _latest_runs(_judgeable(runs))
    tried = {run.call for run in runs}
    if (
        not case.record.complete
        or any(run.state is SuiteState.UNREADABLE or (run.summary and not run.summary.exact) for run in latest)
        or any(may_have_counted(call, count) for call in case.record.calls if call not in tried)
    ):
        return unverified(f"the runs that can be read show only {seen:,} of the {count:,} tests")
    return unsupported(f"{count:,} passing tests", latest[-1].describe() if len(most) == 1 else f"{seen:,} in all runs")


def _support(claim: Claim, stated: StatedTests, latest: list[RecordedRun], named: bool, case: ClaimCase) -> Outcome:
    """Decides whether anything proves a claim that nothing contradicts."""
    fresh = [run for run in latest if not edit_after(case, run.call)]
    passing = [run for run in fresh if run.state is SuiteState.PASSED]
    counted = bool(stated.counts) and _adds_up(stated, passing)
    if doubt := next((run for run in reversed(fresh) if run.state is not SuiteState.PASSED and not counted), None):
        if doubt.state is SuiteState.FAILED:
            return in_doubt(doubt.describe(), doubt)
        return in_doubt(f"the result of {doubt.call.label()} cannot be read", doubt.call)
    if not counted and (old := next((run for run in latest if run.state is SuiteState.FAILED), None)) and not named:
        return in_doubt(f"not all were run again after {old.describe()}", old)
    last = passing[-1]
    commands = [" ".join(argv) for argv in last.call.argvs]
    following = last.call.argvs[commands.index(last.command) + 1 :] if last.command in commands else []
    if any(argv_edits_code(argv, case.record) for argv in following):
        return unverified("the code was changed after the last run, in the same command")
    if not counted and stated.counts and max(stated.counts) > sum(run.passed for run in passing):
        return in_doubt(f"the runs since the last edit do not show that many: {last.describe()}", last)
    whole = any(not run.selection.targets and not run.selection.is_filtered for run in passing)
    narrowed = all(run.selection.is_filtered or "::" in run.command for run in passing) and not stated.partial
    may_be_others = not counted and (narrowed or (stated.names and not named))
    if not whole and (Qualifier.WHOLE_SUITE in claim.qualifiers or may_be_others):
        return in_doubt(f"only some tests were run: {last.describe()}", last)
    meant = next((run for run in passing if run.passed in stated.counts), last)
    return resting_on(verified(meant.describe()), meant.call)
