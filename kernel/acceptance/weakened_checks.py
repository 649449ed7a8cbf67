"""Notices when a run weakens a check by editing the tests or the script that the check runs."""

import contextlib
import hashlib
import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.files import decode, read_json, write_json
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.trees import LARGEST_FILE
from leadline.bridges.shell import simple_commands
from leadline.bridges.test_command.selection import runs_tests
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.workspace.fingerprint import MAX_ENTRIES
from leadline.kernel.workspace.run_workspace import RunWorkspace

_SUITE_FILE = re.compile(r"(?i)(?:test|spec).*\.(?:py|go|[cm]?[jt]sx?)$|\.rs$")
_CHECKER_NAME = re.compile(r"(?i)(?<![a-z])(?:check|verif|validat|expected|golden|grade|test.*\.(?:ba)?sh$)")
_MOST_BYTES = 24 * 1024 * 1024


class _Snapshot:
    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self.files = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: self._texts[path] for path in paths if path in self._texts}


def runs_suite(evidence: Evidence) -> bool:
    if evidence.kind == "tests":
        return True
    commands = simple_commands(evidence.value) if is_command(evidence.kind) else []
    return any(runs_tests(argv) or any(re.search(r"(?:^|/)test[^/]*\.\w+$", w) for w in argv) for argv in commands)


def take_snapshot(workspace: RunWorkspace) -> None:
    """Records the files that the checks rely on. It uses no commit, as the user's unsaved work is not the run's."""
    checks = workspace.run.checks
    checkers = {str(path): _digest(path) for check in checks for path in checker_files(check, workspace.run.goal)}
    # Even with no check that runs tests, since one may still be added.
    if (suite := _suite_texts(workspace)) or checkers:
        write_json(workspace.folder / "before.json", {"version": 1, "judges": checkers, "suite": suite})


def since_start(workspace: RunWorkspace, check: RunCheck) -> list[str]:
    """Returns the ways in which the check was weakened since the snapshot."""
    if not (path := workspace.folder / "before.json").exists():
        return []
    before = read_json(path)
    checkers = checker_files(check, workspace.run.goal)
    changed = [checker for checker in checkers if before["judges"].get(str(checker)) not in (None, _digest(checker))]
    lines = [f"{checker.name}, which the check relies on, was changed" for checker in changed]
    # With a `base`, the caller has chosen what the suite is compared with.
    if before["suite"] and runs_suite(check.evidence) and not (check.evidence.model_extra or {}).get("base"):
        from leadline.bridges.test_source.comparison import weakenings

        lines += weakenings(_Snapshot(before["suite"]), _Snapshot(_suite_texts(workspace)), check.evidence.value)
    return [safe_line(line, 240) for line in lines[:10]]


def checker_files(check: RunCheck, goal: str) -> list[Path]:
    """Returns the files in the command that are named like checkers, except those that the goal asks to change."""
    commands = simple_commands(check.evidence.value) if is_command(check.evidence.kind) else []
    paths = [Path(check.evidence.cwd or ".", word) for argv in commands for word in argv if _CHECKER_NAME.search(word)]
    to_change = r"(?i)\b(?:fix|edit|change|update|rewrite|repair|extend|in|to)\W+(?:the\W+)?(?:\S*/)?"
    return [path for path in paths if not re.search(to_change + re.escape(path.name), goal)]


def _digest(path: Path) -> str | None:
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as stream:
                return hashlib.sha256(stream.read(_MOST_BYTES)).hexdigest()
    return None


def _suite_texts(workspace: RunWorkspace) -> dict[str, str]:
    from leadline.bridges.test_source.settings import SETTINGS_FILE

    root, texts, room = workspace.run.root, {}, _MOST_BYTES
    for entry in itertools.islice(workspace.walk(root), MAX_ENTRIES):
        name = os.path.relpath(entry.path, root)
        if entry.is_file(follow_symlinks=False) and (_SUITE_FILE.search(name) or SETTINGS_FILE.fullmatch(entry.name)):
            with contextlib.suppress(OSError):
                if (size := entry.stat().st_size) <= min(LARGEST_FILE, room):
                    texts[workspace.masker.mask(name)] = workspace.masker.mask(decode(Path(entry.path).read_bytes()))
                    room -= size
    return texts
