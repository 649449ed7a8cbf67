"""Judges one run of a test command."""

import re
from dataclasses import dataclass
from pathlib import Path

from leadline.auditor.checks import vacuous
from leadline.auditor.checks.execution import Execution
from leadline.auditor.records.evidence import Outcome, Reason, unverified, verified
from leadline.bridges.base import expectation
from leadline.bridges.base.expectation import Presence
from leadline.bridges.base.files import decode
from leadline.bridges.base.text import head_and_tail, safe_line
from leadline.bridges.shell import simple_commands
from leadline.bridges.test_output import Summary, read_summaries
from leadline.bridges.test_output.summary import total

_MOST_PRINTED = 200_000
_LACKS_DEPENDENCY = re.compile(
    r"No module named|Cannot find (?:module|package)|no required module provides|no matching package|not installed"
)


@dataclass(frozen=True)
class SuiteRun:
    outcome: Outcome
    may_be_chance: bool = False
    """Tests ran and failed, so a second run could tell more."""
    lacked_dependency: bool = False


def report_files(command: str, cwd: Path) -> list[Path]:
    words = (word.rpartition("=")[2] for argv in simple_commands(command) for word in argv)
    return list(dict.fromkeys(cwd / word for word in words if word.endswith(".xml")))


def judge(run: Execution | Outcome, command: str, expect: str | None, min_passed: int | None) -> SuiteRun:
    if isinstance(run, Outcome):
        return SuiteRun(run)
    judged = _judge(run, command, expect, min_passed)
    judged.outcome.printed = printed_by(run)
    return judged


def printed_by(run: Execution) -> str:
    return head_and_tail(run.output, _MOST_PRINTED)


def _judge(run: Execution, command: str, expect: str | None, min_passed: int | None) -> SuiteRun:
    summaries = read_summaries(run.output)
    summaries = summaries or [found for report in run.files.values() for found in read_summaries(decode(report))]
    if not summaries:
        last_line = safe_line(run.output.strip().rpartition("\n")[2], 160)
        cause = run.obstacle or f"exit code {run.exit_code}" + (f', last line "{last_line}"' if last_line else "")
        why = f"no test runner's summary in the output ({cause}); give the test command alone"
        return SuiteRun(unverified(why, None if run.obstacle else Reason.NO_TEST_SUMMARY))
    summary = total(summaries)
    if summary.red:
        lacked = bool(_LACKS_DEPENDENCY.search(run.output))
        may_be_chance = summary.ran > 0 and not (lacked or run.obstacle)
        return SuiteRun(failed_tests(run, summary), may_be_chance, lacked_dependency=lacked)
    doubt = why_doubtful(run, summary) or vacuous.why_vacuous(command, None, run, summaries)
    reason = None if summary.ran else Reason.NO_TESTS_RAN
    return SuiteRun(unverified(doubt, reason) if doubt else _judge_passing(run, summary, expect, min_passed))


def failed_tests(run: Execution, summary: Summary) -> Outcome:
    failing = f" ({', '.join(summary.failed_tests[:3])})" if summary.failed_tests else ""
    return run.failure("passing tests", summary.describe() + failing)


def why_doubtful(run: Execution, summary: Summary) -> str | None:
    if not summary.ran:
        return f"{summary.describe()}, so the run proves nothing; select at least one test"
    if run.exit_code:
        return f"{summary.describe()}, yet the command ended with exit code {run.exit_code}"
    return None


def _judge_passing(run: Execution, summary: Summary, expect: str | None, min_passed: int | None) -> Outcome:
    seen = summary.describe()
    if min_passed and summary.passed < min_passed:
        if not summary.exact:
            return unverified(f"{seen}, but the output does not count them all; add `-v`")
        return run.failure(f"at least {min_passed} passed", seen)
    wanted = " ".join((expect or "").split())
    if (found := expectation.presence(wanted, f"{run.output}\n{seen}")) is Presence.DOUBTFUL:
        return unverified(expectation.why_doubtful(wanted, "the output"))
    if found is Presence.ABSENT:
        if run.truncated:
            return unverified(f"{seen}, but the output was too long to search whole")
        return run.failure(f'"{wanted}" in the output', seen)
    outcome = verified(f"{seen}; flaky: the runner had to retry" if summary.reruns else seen)
    outcome.flaky = summary.reruns > 0
    return outcome
