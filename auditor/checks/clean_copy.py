"""Runs a command on a clean copy of a commit, where nothing uncommitted can help it."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.execution import Execution, execute
from leadline.auditor.checks.obstacles import FinishedRun
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, contradicted
from leadline.bridges.base.homes import expand_home
from leadline.bridges.base.private_paths import real
from leadline.bridges.git.command import GitError
from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import CommitTree, WorkingTree, check_out, other_worktrees, top_of, untracked_paths
from leadline.bridges.sandbox import Sandbox, SandboxJob, scratch
from leadline.bridges.sandbox.job import FileView
from leadline.bridges.sandbox.run_folders import scratch_folder
from leadline.bridges.test_command.runners import SOURCE_SUFFIXES
from leadline.bridges.test_source import dependencies
from leadline.bridges.test_source.dependencies import Worktrees

_MOST_HIDDEN_FILES = 200
_ABSOLUTE = re.compile(r"(?<![\w./~}-])(?:~|\$HOME|\$\{HOME\})?/[\w.@+/-]++")
_NOT_FOUND = re.compile(
    r"""(?:No module named|cannot import name|Cannot find module|No such file or directory:?) ['"]([^'"\n]{1,300})"""
)
_NO_MODULE = re.compile(r"(?:No module named|from(?= '[\w.]+' \(unknown location)) '([\w.]+)'")


def execute_at(
    commit: str,
    repository: Repository,
    evidence: Evidence,
    sandbox: Sandbox,
    origin: Origin,
    environment: Environment,
    collect: Sequence[Path],
) -> Execution | Outcome:
    """Runs the command in a copy, and reports paths as the original's. Raises GitError or OSError if copying fails."""
    top, cwd, workspace = real(top_of(repository)), real(origin.resolve(evidence.cwd)), Path(origin.workspace)
    if not cwd.is_relative_to(top):
        raise GitError(f"`cwd` must lie inside the repository {top}")
    job = SandboxJob(environment.private, workspace if top.is_relative_to(workspace) else top, cwd, home=origin.home)
    with scratch_folder() as mirror:
        copy = mirror / top.relative_to("/")
        check_out(repository, commit, copy)
        if not (start := copy / cwd.relative_to(top)).is_dir():
            return contradicted(f"the folder {cwd.relative_to(top)} in {commit[:7]}", "no such folder")
        scratch.link_neighbours(top, mirror, FileView.of(job))
        worktrees = _worktrees(repository, top, job)
        dependencies.link_dependencies(worktrees, top, copy)
        hook = dependencies.python_hook(copy / ".git/leadline", worktrees, copy)
        at_copy = partial(_point_at_copy, worktrees=worktrees, spelled=top_of(repository), copy=copy, home=job.home)
        command = at_copy(evidence.value).replace("PYTHONPATH=", f"PYTHONPATH={hook}:")
        # Whatever still finds its way to the original must not find a fix there.
        committed = CommitTree(repository, commit).files
        hidden = dict(islice(_differing_files(committed, worktrees, evidence.value), _MOST_HIDDEN_FILES))
        surroundings = replace(
            environment,
            private=replace(environment.private, sealed=(*environment.private.sealed, *hidden)),
            commands=environment.commands.model_copy(update={"sandbox": sandbox.name}),
        )
        run = execute(
            command,
            start,
            origin,
            surroundings,
            timeout=evidence.timeout_seconds,
            checkout=mirror,
            readable=[top, repository.git_dir],
            # uv would point the shared environment at the copy.
            env={"PYTHONPATH": str(hook), "UV_NO_SYNC": "1"},
            collect=[Path(at_copy(str(path))) for path in collect],
        )
    if isinstance(run, Outcome):
        return run
    output = run.output.replace(str(mirror), "")
    finished = FinishedRun(evidence.value, output, replace(job, network=environment.commands.network), sandbox)
    obstacle = finished.obstacle(run.exit_code != 0) or _missing_build_product(output, worktrees)
    if sandbox.confines and not obstacle:
        obstacle = _missing_hidden_file(output, [name for name in hidden.values() if name in committed])
    return replace(run, output=output, obstacle=obstacle)


def _worktrees(repository: Repository, top: Path, job: SandboxJob) -> Worktrees:
    """Returns `top` and then the other worktrees, since an environment may have been installed from any of them."""
    found = {top: dependencies.installed_in(top)}
    for other in other_worktrees(repository):
        # The agent writes the list of worktrees, so an entry may be private, or some other repository.
        with contextlib.suppress(GitError):
            if not job.private.hides(other, job.workspace) and Repository(other).git_dir == repository.git_dir:
                found[other] = dependencies.installed_in(other)
    return found


def _point_at_copy(command: str, worktrees: Worktrees, spelled: Path, copy: Path, home: Path) -> str:
    """Rewrites each absolute path to a worktree, also by `~` or a link, so that it leads to the copy."""
    top = real(spelled)
    names = {str(spelled): top} | {str(tree): tree for tree in worktrees}
    for word in _ABSOLUTE.findall(command):
        for prefix in (Path(word), *Path(word).parents[:-1]):
            if (tree := real(expand_home(str(prefix), home))) in worktrees:
                names[str(prefix)] = tree
    names |= {name.replace(" ", "\\ "): tree for name, tree in names.items()}

    def moved(match: re.Match[str]) -> str:
        tree, rest = names[match[0]], command[match.end() :]
        # Another worktree's dependencies are not linked into the copy, so they are used where they are.
        lent = (path.relative_to(tree) for path in worktrees[tree] if tree != top)
        if any(re.match(rf"/{re.escape(str(path))}(?![\w.-])", rest) for path in lent):
            return match[0]
        return str(copy).replace(" ", "\\ ") if "\\" in match[0] else str(copy)

    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w./~}}-])(?:{pattern})(?![\w.-])", moved, command)


def _differing_files(committed: dict[str, str], worktrees: Worktrees, command: str) -> Iterator[tuple[Path, str]]:
    """Yields source files that differ from the commit's, except those the command names, which would look private."""
    for top, folders in worktrees.items():
        installed = tuple(f"{folder.relative_to(top)}/" for folder in folders)
        for path, name in WorkingTree(Repository(top), SOURCE_SUFFIXES).files.items():
            differs = name and name != committed.get(path)
            if differs and not path.startswith(installed) and Path(path).name not in command:
                yield top / path, path


def _missing_build_product(output: str, worktrees: Worktrees) -> str | None:
    """Explains a failure for want of an ignored file, such as a compiled extension, which no commit should hold."""
    missing = {part for name in _NOT_FOUND.findall(output) for part in re.split(r"[./]", name) if part}
    ignored = (path for top in worktrees for path in untracked_paths(Repository(top), only_ignored=True))
    for path in ignored if missing else ():
        stem = os.path.basename(path).lstrip(".").partition(".")[0]  # noqa: PTH119
        if stem in missing and not path.endswith((".egg-info", ".pyc", ".log")):
            return f"it needs {path}, which git ignores and a clean copy lacks; build it in the command"
    return None


def _missing_hidden_file(output: str, names: list[str]) -> str | None:
    """Explains a failure for want of a module that the commit has, which was looked for where it is hidden."""
    missing = {name.rpartition(".")[2] for name in _NO_MODULE.findall(output)}
    for path in map(Path, names):
        if (path.parent.name if path.stem == "__init__" else path.stem) in missing:
            return f"it looked for {path} in a working tree, and not in the clean copy"
    return None
