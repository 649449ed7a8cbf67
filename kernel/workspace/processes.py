"""Starts a run's processes in the sandbox. Their writes to the workspace are kept."""

import codecs
import contextlib
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from leadline.auditor.checks.execution import sandbox_for
from leadline.auditor.checks.obstacles import named_paths
from leadline.auditor.records.evidence import Outcome
from leadline.bridges.base.process import Process
from leadline.bridges.base.text import plain
from leadline.bridges.sandbox import Sandbox, SandboxJob
from leadline.kernel.workspace.grants import Refusal, git_hook_paths, own_code
from leadline.kernel.workspace.run_workspace import RunWorkspace


def confine(workspace: RunWorkspace, command: str, env: Mapping[str, str] | None = None) -> tuple[Sandbox, SandboxJob]:
    """Returns the sandbox and the job for a command, under the same rules as a check's. May raise Refusal."""
    run, private = workspace.run, workspace.environment.private
    sandbox = sandbox_for(command, run.origin, workspace.environment)
    if isinstance(sandbox, Outcome):
        raise Refusal(f"{sandbox.detail[0].upper()}{sandbox.detail[1:]}.")
    granted = [Path(grant.what) for grant in run.grants if grant.kind == "write"]
    readable = [workspace.output_folder, *([run.worktree.repository] if run.worktree else [])]
    readable += [folder for folder in workspace.skill_folders if private.hides(folder, run.root)]
    readable += [folder for folder in own_code() if any(folder.is_relative_to(top) for top in (run.root, *granted))]
    # Landlock can keep part of a folder read-only only by refusing new files beside it, and git needs those.
    readable += [path for path in git_hook_paths(run.root) if sandbox.name != "landlock"]
    job = SandboxJob(
        private,
        run.root,
        workspace.cwd,
        writes="keep",
        network=workspace.environment.commands.network,
        readable=tuple(readable),
        writable=tuple(path for path in granted if not private.hides(path, run.root)),
        named=tuple(named_paths(command, workspace.cwd, Path.home())),
        env=env or {},
    )
    return sandbox, job


def start_process(
    workspace: RunWorkspace,
    command: str,
    env: Mapping[str, str] | None = None,
    *,
    on_output: Callable[[str], None] = lambda piece: None,
) -> Process:
    """Starts a shell command. The caller must end the process, which also deletes its scratch folder."""
    sandbox, job = confine(workspace, command, env)
    with contextlib.ExitStack() as scratch:
        launch = scratch.enter_context(sandbox.launch([shutil.which("bash") or "/bin/sh", "-c", command], job))
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        process = Process(
            launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            merge_streams=True,
            on_output=lambda chunk: on_output(decoder.decode(chunk)),
        )
        process.cleanup.push(scratch.pop_all())
    return process


def new_output(process: Process) -> str:
    """Returns what the process has printed since the last call."""
    return plain(process.stdout.take().decode(errors="replace"))
