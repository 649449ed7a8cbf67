"""Adds the checks that nobody chose for the goal: the project's own suite, and those learned in earlier runs."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Evidence, Reason
from leadline.bridges.base.homes import expand_home
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.text import safe_line
from leadline.bridges.shell import simple_commands
from leadline.bridges.shell.simple_commands import without_wrappers
from leadline.bridges.test_command.discovery import Suite, find_suites
from leadline.bridges.test_command.selection import Selection, read_selection
from leadline.bridges.test_source.comparison import is_part_of_tests
from leadline.kernel.acceptance import criteria, goals
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.records import Run
from leadline.kernel.state.settings import KernelSettings
from leadline.kernel.workspace.instructions import folders_down_to
from leadline.kernel.workspace.run_workspace import RunWorkspace

NO_SUITE = "none"
_TO_THE_END = " --continue-on-collection-errors --maxfail=0"
_MOST_PACKAGES = 8


def add_suites(workspace: RunWorkspace, settings: KernelSettings, *, late: bool = False) -> None:
    """Finds and runs the project's suites. One that is found `late`, after the work, has no baseline."""
    run = workspace.run
    folder, suites, is_chosen = _suites(run, settings)
    is_done = late and any(check.by == "project" for check in run.checks)
    found = [] if is_done else [(folder, suite) for suite in suites]
    for folder, suite in found + ([] if is_chosen else _suites_of_packages(run, suites)):
        if not any(_covers(check, suite, folder) for check in run.checks):
            check = _first_that_works(workspace, suite, folder, settings.suite_seconds)
            if late:
                check.passed_before, check.failing_before, check.untried = False, None, True
            check.is_owed = bool(check.failing_before and check.failing_before.count) and goals.wants_green_suite(run)
            run.checks.append(check)


def _suites(run: Run, settings: KernelSettings) -> tuple[Path, list[Suite], bool]:
    """Returns the nearest folder with tests up to the repository's top, its suites, and whether they were chosen."""
    workspace, source = Path(run.workspace), Path(run.source)
    chosen = {real(expand_home(folder, Path.home())): command for folder, command in settings.suites.items()}
    chosen |= {source: run.suite} if run.suite is not None else {}
    for levels, folder in enumerate(reversed(folders_down_to(workspace))):
        original = (source, *source.parents)[min(levels, len(source.parents))]
        if original in chosen:
            return folder, [] if chosen[original].strip().lower() in ("", NO_SUITE) else [[chosen[original]]], True
        if suites := find_suites(folder, original):
            return folder, suites, False
    return workspace, [], False


def _suites_of_packages(run: Run, own: list[Suite]) -> list[tuple[Path, Suite]]:
    """Returns the suites of the packages below the run's folder in which it changed files, in other languages."""
    workspace, found = Path(run.workspace), dict[Path, list[Suite]]()
    runners = {_runner(suite) for suite in own}
    for file in run.changed:
        below = [folder for folder in (run.root / file.path).parents if workspace in folder.parents]
        for folder in (folder for folder in below if not is_part_of_tests(f"{folder.relative_to(workspace)}/x")):
            if folder not in found:
                found[folder] = find_suites(folder, Path(run.source) / folder.relative_to(workspace))
            if found[folder]:
                break
    wanted = ((folder, suite) for folder, suites in found.items() for suite in suites if _runner(suite) not in runners)
    return list(itertools.islice(wanted, _MOST_PACKAGES))


def _runner(suite: Suite) -> str:
    return "python" if "unittest" in suite[-1] else suite[-1].removeprefix("CI=true ")


def _covers(check: RunCheck, suite: Suite, folder: Path) -> bool:
    """Returns whether the check runs all of these tests already."""
    if check.evidence.cwd != str(folder) or (check.evidence.model_extra or {}).get("commit"):
        return False
    ours, theirs = _selection(suite[0]), _selection(check.evidence.value)
    is_whole = ours and theirs and theirs.covers(ours) and ours.suffixes == theirs.suffixes and ours.suffixes
    return check.evidence.value.removesuffix(_TO_THE_END) in suite or bool(is_whole)


def _selection(command: str) -> Selection | None:
    commands = simple_commands(command)
    return read_selection(without_wrappers(commands[0])) if len(commands) == 1 else None


def _first_that_works(workspace: RunWorkspace, suite: Suite, folder: Path, seconds: float) -> RunCheck:
    def attempt(kind: str, command: str) -> RunCheck:
        evidence = Evidence(kind=kind, value=command, cwd=str(folder), timeout_seconds=seconds)
        criteria.take_baseline(workspace, [check := RunCheck(evidence=evidence, by="project")])
        return check

    tried = []
    for command in suite:
        tried.append(check := attempt("tests", command))
        assert check.outcome
        if check.outcome.reason is Reason.NO_TEST_SUMMARY and "python" not in command:
            return attempt("command", command)  # A runner that Leadline cannot read still has an exit code.
        if " pytest " in f" {command}" and re.search("during collection|stopping after", check.outcome.printed):
            return attempt("tests", command + _TO_THE_END)
        if not check.untried or check.outcome.reason is Reason.TIMED_OUT:
            return check
    return tried[0]


def add_learned(workspace: RunWorkspace, offered: Sequence[RunCheck], *, late: bool = False) -> None:
    """Adds those that the run lacks. One that fails before the work is stale or not this run's, unless it is owed."""
    run = workspace.run
    known = {check.evidence.key() for check in run.checks}
    fresh = [
        check for check in offered if check.evidence.key() not in known and check.learned_as not in run.passed_over
    ]
    if late:
        # Only a command can be run on the files as they were.
        commands = (check for check in fresh if is_command(check.evidence.kind))
        run.checks += [check.model_copy(update={"untried": True, "is_owed": False}) for check in commands]
        return
    criteria.take_baseline(workspace, fresh)
    for check in fresh:
        if check.passed_before or (check.is_owed and check.failing_before):
            run.checks.append(check)
        else:
            run.passed_over.append(str(check.learned_as))


def regression(check: RunCheck) -> str | None:
    """Returns how a guard is worse than it was before the work, if anything shows that it is."""
    assert check.outcome
    failing = criteria.failing_in(check.outcome)
    if check.passed_before and not (check.outcome.is_verified or check.outcome.flaky):
        return f"it passed before the work, and now: {check.outcome.detail}"
    if failing and check.failing_before and (new := failing.beyond(check.failing_before)):
        return f"these did not fail before the work: {safe_line(', '.join(new), 400)}"
    return None
