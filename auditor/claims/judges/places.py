"""Finds what a reply names loosely: a file by the end of its path, or a commit in whichever repository has it."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from leadline.auditor.claims.judges.case import ClaimCase
from leadline.auditor.records.evidence import Origin, Outcome, Reason, Verdict, unverified
from leadline.bridges.base.file_search import INSTALLED, walk
from leadline.bridges.shell import program_of
from leadline.bridges.shell.programs import operands

MAX_FOLDERS, _MAX_REPOSITORIES = 5000, 8
_SKIPPED = INSTALLED - {"target"}  # A reply may well name a file that a build wrote.
_HASH = re.compile(r"(?=[a-f]{0,39}\d)[0-9a-f]{7,64}")
_RANK = (Verdict.VERIFIED, Verdict.UNVERIFIED, Verdict.CONTRADICTED)


def workspace_folders(case: ClaimCase, origin: Origin, most: int = MAX_FOLDERS) -> Iterator[Path]:
    """Yields the workspace's folders, nearest first."""
    workspace = origin.resolve(None)
    entries = walk(workspace, case.environment.private, workspace, _SKIPPED)
    folders = (Path(entry) for entry in entries if entry.name not in _SKIPPED and entry.is_dir(follow_symlinks=False))
    return islice(chain([workspace], folders), most)


def works_elsewhere(case: ClaimCase, origin: Origin) -> bool:
    """Returns whether the record shows commands that succeeded in a folder that does not exist here."""
    cwds = {call.raw.cwd for call in case.record.calls if call.raw.cwd and not call.failed}
    latest = case.record.folders[:1]
    absent = (not os.path.isdir(origin.resolve(name)) for name in [*cwds, *latest] if name.startswith("/"))  # noqa: PTH112
    return origin.files_elsewhere or not origin.resolve(None).is_dir() or any(absent)


def repositories(case: ClaimCase, origin: Origin) -> list[Path]:
    """Returns the repositories that the agent worked in, latest first, and then others in the workspace."""
    folders = case.folders(origin)
    tops = (next(filter(_is_repository, (folder, *folder.parents)), None) for folder in folders)
    nested = filter(_is_repository, workspace_folders(case, origin, 200))
    return list(dict.fromkeys([*filter(None, tops), *nested]))[:_MAX_REPOSITORIES]


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")  # noqa: PTH110  (Path.exists raises where access is denied)


def check_commit(case: ClaimCase, origin: Origin, name: str, **conditions: object) -> Outcome:
    """Looks for a hash in every repository, and for a name such as HEAD only in the one last worked in."""
    folders = repositories(case, origin)
    if not folders:
        return unverified("there is no git repository in the workspace")
    is_hash = bool(_HASH.fullmatch(name))
    searched = folders if is_hash else folders[:1]
    found = [case.check(origin, kind="commit", value=name, repo=str(folder), **conditions) for folder in searched]
    if known := [outcome for outcome in found if outcome.reason is not Reason.NO_SUCH_COMMIT]:
        return min(known, key=lambda outcome: _RANK.index(outcome.verdict))
    if not is_hash or case.conversation.shows(name) or works_elsewhere(case, origin):
        return unverified(f"{name[:12]} is in no repository that Leadline can see, but may be in another")
    return found[0]


def is_git(argv: list[str], *actions: str) -> bool:
    return program_of(argv) == "git" and next(iter(operands(argv)), "") in actions and "--dry-run" not in argv
