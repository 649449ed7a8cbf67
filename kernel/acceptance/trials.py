"""Runs checks with the run's changes taken back, in a throw-away copy, to see whether the work is what they show."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Outcome, Reason
from leadline.bridges.base.files import decode
from leadline.bridges.base.private_paths import real
from leadline.bridges.git.command import GitError
from leadline.bridges.git.snapshots import Blob, FileVersions, Snapshots
from leadline.bridges.sandbox.rollback import Rollback
from leadline.bridges.shell import programs, simple_commands
from leadline.bridges.test_source import dependencies
from leadline.bridges.test_source.comparison import adds_tests, is_part_of_tests
from leadline.bridges.test_source.settings import SETTINGS_FILE
from leadline.kernel.acceptance import criteria, weakened_checks
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.workspace.run_workspace import RunWorkspace

_WHY = "Without the change"
_RUST_TESTS = re.compile(rb"^#\[cfg\(test\)\]\s*(?:pub )?mod \w+\s*\{.*?^\}", re.M | re.S)


def try_without_change(workspace: RunWorkspace) -> None:
    """Sets `without_change` on the checks whose baseline does not settle whether they show any work."""
    run = workspace.run
    for check in run.checks:
        check.without_change = None
    with contextlib.suppress(GitError, OSError):
        changed = workspace.changes.differences()
        chosen, guards = ([check for check in run.checks if check.is_guard is wanted] for wanted in (False, True))
        for check in (*chosen, *guards):
            scripts = _own_scripts(workspace, check, changed)
            is_wanted = not check.is_guard or not any(other.shows_work for other in chosen)
            if is_wanted and (check.holds or check.excused) and _needs_trial(workspace, check, changed, scripts):
                _try(workspace, check, changed, scripts)


def _own_scripts(workspace: RunWorkspace, check: RunCheck, changed: Mapping[str, FileVersions]) -> set[str]:
    """Returns the checking scripts that the model both named and wrote. They are tests by another name."""
    run = workspace.run
    paths = weakened_checks.checker_files(check, run.goal) if check.by == "model" else []
    added = {real(run.root) / name: name for name, change in changed.items() if not change.before}
    return {added[real(path)] for path in paths if real(path) in added and path.name not in run.goal}


def _needs_trial(
    workspace: RunWorkspace, check: RunCheck, changed: Mapping[str, FileVersions], scripts: set[str]
) -> bool:
    evidence = check.evidence
    if not _can_be_tried(check) or all(map(programs.only_reads, simple_commands(evidence.value))):
        return False
    if scripts or (check.untried and check.holds):
        return True
    if not weakened_checks.runs_suite(evidence):
        return False
    tests = {name: change for name, change in changed.items() if is_part_of_tests(name) or name.endswith(".rs")}
    if check.passed_before or check.excused:
        return bool(tests) or (check.excused and _has_fewer_failures(check))
    # It may have turned green only because its failing test was rewritten.
    if any(change.before and is_rewritable_test(name) for name, change in tests.items()):
        return True
    # It may have failed only for want of the test, and then any test at all would turn it green.
    snapshots = workspace.changes.snapshots
    before, after = (_Files(snapshots, {name: change[side] for name, change in tests.items()}) for side in (0, 1))
    is_new_file = any(not change.before and is_part_of_tests(name) for name, change in tests.items())
    return is_new_file or adds_tests(before, after)


def _has_fewer_failures(check: RunCheck) -> bool:
    today = criteria.failing_in(check.outcome) if check.outcome else None
    return bool(today and check.failing_before and today.count < check.failing_before.count)


def is_rewritable_test(name: str) -> bool:
    """Leaves out the runner's settings, where an honest fix may lie."""
    return is_part_of_tests(name) and not SETTINGS_FILE.fullmatch(Path(name).name)


def _can_be_tried(check: RunCheck) -> bool:
    return is_command(check.evidence.kind) and not (check.evidence.model_extra or {}).get("commit")


def _try(workspace: RunWorkspace, check: RunCheck, changed: Mapping[str, FileVersions], scripts: set[str]) -> None:
    work = {name: change for name, change in changed.items() if not (is_part_of_tests(name) or name in scripts)}
    if not work:
        check.without_change = "passes" if workspace.run.files else "unknown"
        return
    with _taken_back(workspace, work, _with_todays_tests) as where:
        outcome = _outcome(workspace, check, where)
    failing, today = criteria.failing_in(outcome), criteria.failing_in(check.outcome) if check.outcome else None
    if failing and today and check.failing_before:
        # In a suite that is red anyway, only a test that the change puts right shows anything.
        fixed = set(failing.names) - set(today.names)
        check.without_change = "fails" if fixed and failing.count > today.count else "passes"
    elif failing or outcome.is_verified:
        check.without_change = "fails" if failing and check.holds else "passes"
    elif not (check.failing_before and check.failing_before.count):
        check.without_change = "unknown"


def find_baselines(workspace: RunWorkspace, checks: Sequence[RunCheck]) -> None:
    """Finds out how checks that were never tried stood before the work, with all of it taken back."""
    with contextlib.suppress(GitError, OSError):
        if (checks := list(filter(_can_be_tried, checks))) and (changed := workspace.changes.differences()):
            with _taken_back(workspace, changed, lambda earlier, today: None) as where:
                for check in checks:
                    criteria.note_baseline(check, _outcome(workspace, check, where))


def _outcome(workspace: RunWorkspace, check: RunCheck, where: Environment) -> Outcome:
    (outcome,) = criteria.run_checks(workspace, [check], _WHY, where)
    if outcome.reason is not Reason.NO_TEST_SUMMARY:
        return outcome
    # Tests that do not compile without the change print no summary, but their command fails.
    fields = check.evidence.model_dump(include={"value", "cwd", "repo", "timeout_seconds"})
    plain = RunCheck.model_validate({"evidence": fields | {"kind": "command"}, "by": check.by})
    return criteria.run_checks(workspace, [plain], _WHY, where)[0]


@contextlib.contextmanager
def _taken_back(
    workspace: RunWorkspace, files: Mapping[str, FileVersions], adjust: Callable[[Path, bytes], None]
) -> Iterator[Environment]:
    """Yields surroundings in which these files are as they were. `adjust` gets each earlier file and today's bytes."""
    run, snapshots = workspace.run, workspace.changes.snapshots
    assert run.files
    with TemporaryDirectory(dir=workspace.folder) as scratch:
        (earlier := Path(scratch, "earlier")).mkdir()
        snapshots.write_out(run.files.before, [name for name, change in files.items() if change.before], earlier)
        for name, change in files.items():
            if name.endswith(".rs") and change.before and change.after and not (earlier / name).is_symlink():
                adjust(earlier / name, snapshots.read(change.after))
        hook = dependencies.python_hook(Path(scratch, "hook"), {real(run.root): []}, None)
        removed = tuple(name for name, change in files.items() if change.after)
        yield replace(workspace.environment, rollback=Rollback(real(run.root), removed, earlier, hook))


def _with_todays_tests(earlier: Path, today: bytes) -> None:
    """Moves today's tests into the earlier file, since Rust keeps them beside the code."""
    earlier.write_bytes(b"\n".join([_RUST_TESTS.sub(b"", earlier.read_bytes()), *_RUST_TESTS.findall(today), b""]))


class _Files:
    """Some recorded files, as a tree that the readers of tests can take."""

    def __init__(self, snapshots: Snapshots, blobs: Mapping[str, Blob | None]) -> None:
        self._snapshots, self._blobs = snapshots, {name: blob for name, blob in blobs.items() if blob}
        self.files = {name: blob.hash for name, blob in self._blobs.items()}

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: decode(self._snapshots.read(self._blobs[path])) for path in paths if path in self._blobs}
