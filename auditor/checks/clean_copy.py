"""Runs a command on a clean copy of a commit, where nothing uncommitted can help it."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.execution import Execution, execute
from leadline.auditor.checks.obstacles import FinishedRun
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, contradicted
from leadline.bridges.base.private_paths import real
from leadline.bridges.git.command import GitError
from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import CommitTree, WorkingTree, check_out, top_of, untracked_paths
from leadline.bridges.sandbox import Sandbox, SandboxJob, scratch
from leadline.bridges.sandbox.job import FileView
from leadline.bridges.test_command.runners import SOURCE_SUFFIXES
from leadline.bridges.test_source import dependencies

_MOST_HIDDEN_FILES = 200
_ABSOLUTE = re.compile(r"(?<![\w./~}-])(?:~|\$HOME|\$\{HOME\})?/[\w.@+/-]++")
_NOT_FOUND = re.compile(
    r"""(?:No module named|cannot import name|Cannot find module|No such file or directory:?) ['"]([^'"\n]{1,300})"""
)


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
    job = SandboxJob(environment.private, workspace if top.is_relative_to(workspace) else top, cwd)
    with scratch.scratch_folder() as mirror:
        copy = mirror / top.relative_to("/")
        check_out(repository, commit, copy)
        if not (start := copy / cwd.relative_to(top)).is_dir():
            return contradicted(f"the folder {cwd.relative_to(top)} in {commit[:7]}", "no such folder")
        scratch.link_neighbours(top, mirror, FileView.of(job))
        linked = dependencies.link_dependencies(repository, top, copy)
        hook = dependencies.python_hook(top, copy, linked)
        spellings = {top, top_of(repository)}
        command = _point_at_copy(evidence.value, spellings, copy).replace("PYTHONPATH=", f"PYTHONPATH={hook}:")
        # Whatever still finds its way to the original must not find a fix there.
        hidden = _uncommitted_files(repository, commit, top, linked, evidence.value)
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
            collect=[Path(_point_at_copy(str(path), spellings, copy)) for path in collect],
        )
    if isinstance(run, Outcome):
        return run
    output = run.output.replace(str(mirror), "")
    finished = FinishedRun(evidence.value, output, replace(job, network=environment.commands.network), sandbox)
    obstacle = finished.obstacle(run.exit_code != 0) or _missing_build_product(output, repository)
    return replace(run, output=output, obstacle=obstacle)


def _point_at_copy(command: str, spellings: set[Path], copy: Path) -> str:
    """Rewrites each absolute path to the original, also by `~` or a link, so that it leads to the copy."""
    tops, names = set(map(real, spellings)), set(map(str, spellings))
    for word in _ABSOLUTE.findall(command):
        for prefix in (Path(word), *Path(word).parents[:-1]):
            if real(Path(re.sub(r"^(?:~|\$HOME|\$\{HOME\})", lambda _: str(Path.home()), str(prefix)))) in tops:
                names.add(str(prefix))
    names |= {name.replace(" ", "\\ ") for name in names}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    escaped = str(copy).replace(" ", "\\ ")
    return re.sub(rf"(?<![\w./~}}-])(?:{pattern})(?![\w.-])", lambda m: escaped if "\\" in m[0] else str(copy), command)


def _uncommitted_files(repository: Repository, commit: str, top: Path, linked: list[Path], command: str) -> list[Path]:
    """Lists source files that differ from the commit's, except those the command names, which would look private."""
    committed = CommitTree(repository, commit).files
    installed = tuple(f"{folder.relative_to(top)}/" for folder in linked)
    return [
        top / path
        for path, name in WorkingTree(repository, SOURCE_SUFFIXES).files.items()
        if name and name != committed.get(path) and not path.startswith(installed) and Path(path).name not in command
    ][:_MOST_HIDDEN_FILES]


def _missing_build_product(output: str, repository: Repository) -> str | None:
    """Explains a failure for want of an ignored file, such as a compiled extension, which no commit should hold."""
    missing = {part for name in _NOT_FOUND.findall(output) for part in re.split(r"[./]", name) if part}
    for path in untracked_paths(repository, only_ignored=True) if missing else ():
        stem = os.path.basename(path).lstrip(".").partition(".")[0]  # noqa: PTH119
        if stem in missing and not path.endswith((".egg-info", ".pyc", ".log")):
            return f"it needs {path}, which git ignores and a clean copy lacks; build it in the command"
    return None
