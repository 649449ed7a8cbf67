"""Finds the test runs in a record."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.recorded_call import CallRole, RecordedCall
from leadline.auditor.claims.judges.case import ClaimCase
from leadline.bridges.base.text import safe_line
from leadline.bridges.shell import program_of
from leadline.bridges.shell.programs import operands
from leadline.bridges.shell.scanning import rough_words
from leadline.bridges.test_command.selection import Selection, read_selection
from leadline.bridges.test_output import Summary
from leadline.bridges.test_output.summary import total

MAX_RUNS = 30
"""This many of the latest test commands are judged. Earlier runs only add to the count of tests."""
_TYPED_RESULT = re.compile(r"\d (?:passed|passing)\b|Ran \d+ tests?|\\nOK\b|test result: ok|\bok\s+\S+\s+[\d.]+s")
_NEVER_STARTED = re.compile(
    r"command not found|: not found|No module named '?(?:pytest|nose)|unrecognized arguments|[Mm]issing script"
    r"|No rule to make target|can't open file|file or directory not found|no test specified"
)
_CRASH = re.compile(
    r"(?m)^(?:\w*(?:Error|Exception): |npm (?:ERR!|error) |make(?:\[\d\])?: \*\*\* |FAILED\b|BUILD FAILED)"
)
# A command without this is not worth parsing.
_HINT = re.compile(
    r"(?:test(?:[s3]|s?\.(?:py|sh|js)|[:_-][\w:-]{1,40})?|jest|mocha|rspec|phpunit|[tn]ox|\bava|bats|prove|npm t)"
    r"(?=[\s;|&)\"']|$)"
)
_SHELL_TEST = re.compile(r"(?:^|[;&|] ?)test -[a-z] ")
_JAVASCRIPT = ("jest", "vitest", "mocha", "node", "tap")
_RUNNING_TOOL = re.compile(r"test|run|exec|shell|bash|terminal", re.I)


class SuiteState(Enum):
    PASSED = auto()
    FAILED = auto()
    NONE_RAN = auto()
    UNREADABLE = auto()
    TOO_OLD = auto()


@dataclass(frozen=True)
class RecordedRun:
    call: RecordedCall
    state: SuiteState
    selection: Selection
    summary: Summary | None = None
    command: str = ""

    @property
    def passed(self) -> int:
        return self.summary.passed if self.summary else 0

    @property
    def failures(self) -> int:
        return self.summary.failed + self.summary.errors if self.summary else 0

    def covers(self, other: "RecordedRun") -> bool:
        """Returns whether it ran the other's tests again."""
        families = {_family(run.summary.runner) for run in (self, other) if run.summary}
        return len(families) < 2 and self.selection.covers(other.selection)

    def label(self) -> str:
        return f"`{safe_line(self.command, 90)}`" if self.command else self.call.label()

    def describe(self) -> str:
        label, code = self.label(), self.call.raw.exit_code
        if self.summary:
            names = ", ".join(self.summary.failed_tests[:2])
            return f"{self.summary.describe()} in {label}" + (f" ({names})" if names else "")
        if self.state is SuiteState.NONE_RAN:
            return f"{label} ran no tests"
        return f"{label} exited with {code}" if code else f"{label} ended in an error"


def _family(runner: str) -> str:
    return "javascript" if runner in _JAVASCRIPT else "python" if runner in ("pytest", "unittest", "sympy") else runner


def read_runs(case: ClaimCase) -> list[RecordedRun]:
    """Returns the runs, oldest first, without those made on purpose while the work was stashed."""
    runs: list[RecordedRun] = []
    stashed: list[RecordedRun] | None = None
    hinted = [call for call in case.record.calls if call.role is CallRole.SHELL and _may_test(call.command)]
    recent = set(hinted[-MAX_RUNS:])
    too_old = set(hinted[:-MAX_RUNS])
    for call in case.record.calls:
        if call in too_old:
            runs += [RecordedRun(call, SuiteState.TOO_OLD, Selection(), total(old))] if (old := call.summaries) else []
        found = [] if call in too_old else _runs_of(call, call in recent, case.record, runs)
        if call.role is not CallRole.SHELL or "stash" not in call.command:
            (runs if stashed is None else stashed).extend(found)
            continue
        for argv in call.argvs:
            action = operands(argv)[:2] if program_of(argv) == "git" else []
            if action[:1] == ["stash"] and action[1:] in (["pop"], ["apply"]):
                stashed = None
            elif action[:1] == ["stash"] and action[1:] not in (["list"], ["show"], ["drop"], ["clear"]):
                stashed = stashed or []
            elif found and found[0].command == " ".join(argv):
                (runs if stashed is None else stashed).append(found.pop(0))
        if "pop" not in call.command:
            (runs if stashed is None else stashed).extend(found)
    # Work that never came back from the stash was not the work that the reply is about.
    return runs + (stashed or [])


def _may_test(command: str) -> bool:
    return bool(_HINT.search(_SHELL_TEST.sub("", command)))


def _runs_of(call: RecordedCall, hinted: bool, record: ToolRecord, earlier: list[RecordedRun]) -> list[RecordedRun]:
    if call.role not in (CallRole.SHELL, CallRole.PROCESS, CallRole.READ, CallRole.UNKNOWN):
        return []
    summaries = call.summaries
    commands = [(argv, chosen) for argv in call.argvs if (chosen := read_selection(argv))] if hinted else []
    commands = [(argv, chosen) for argv, chosen in commands if not call.is_plain(argv)]
    if summaries and _TYPED_RESULT.search(call.command) and "git commit" not in call.command:
        summaries = [summary for summary in summaries if summary.red and commands]
    if not commands:
        return _by_output(call, total(summaries), record, earlier) if summaries else []
    if len(summaries) == len(commands):
        return [_run(call, argv, chosen, summary) for (argv, chosen), summary in zip(commands, summaries, strict=True)]
    if not summaries:
        return [_run(call, argv, chosen, None) for argv, chosen in commands]
    # Output is cut from the top, so what is left belongs to the last command.
    cut_off = [_run(call, argv, chosen, None) for argv, chosen in commands[:-1]]
    return [*cut_off, _run(call, *commands[-1], total(summaries))]


def _run(call: RecordedCall, argv: list[str], selection: Selection, summary: Summary | None) -> RecordedRun:
    failed = bool(call.raw.exit_code or call.raw.error) and call.succeeded(argv) is False
    if summary:
        state = _state_of(summary)
        state = SuiteState.UNREADABLE if failed and state is SuiteState.PASSED else state
    elif call.was_refused or call.raw.exit_code == 127 or _NEVER_STARTED.search(call.output[-2000:]):
        state = SuiteState.NONE_RAN
    else:
        state = SuiteState.FAILED if failed or _CRASH.search(call.output[-300:]) else SuiteState.UNREADABLE
    return RecordedRun(call, state, selection, summary, " ".join(argv))


def _state_of(summary: Summary) -> SuiteState:
    return SuiteState.FAILED if summary.red else SuiteState.PASSED if summary.passed else SuiteState.NONE_RAN


def _by_output(
    call: RecordedCall, summary: Summary, record: ToolRecord, earlier: list[RecordedRun]
) -> list[RecordedRun]:
    """Reads a run from output alone: a project's own wrapper, a run that ended in the background, or a log."""
    unfinished = (run for run in reversed(earlier[-20:]) if run.state is SuiteState.UNREADABLE and not run.summary)
    started = next(unfinished, None)
    if call.role is CallRole.PROCESS or not call.has_unknown_effects:
        logs = [word for word in rough_words(call.command) if ("." in word or "/" in word) and word != "/dev/null"]
        is_its_output = started and (call.role is CallRole.PROCESS or any(log in started.call.command for log in logs))
        if started and is_its_output:
            earlier.remove(started)
            return [RecordedRun(started.call, _state_of(summary), started.selection, summary, started.command)]
        if call.role is not CallRole.PROCESS:
            return []
    elif call.role is CallRole.UNKNOWN and not _RUNNING_TOOL.search(call.raw.name):
        return []
    state = _state_of(summary)
    before = record.calls[max(0, call.position - 50) : call.position]
    is_scripted = state is SuiteState.PASSED and any(f"{summary.passed} passed" in other.request for other in before)
    is_remote = any(program_of(argv) in ("gh", "glab", "curl") for argv in call.argvs)
    return [RecordedRun(call, SuiteState.UNREADABLE if is_scripted or is_remote else state, Selection(), summary)]
