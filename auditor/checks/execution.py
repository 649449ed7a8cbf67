"""Runs an agent's command under the operator's rules. All checks run their commands through here."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.checks.obstacles import FinishedRun, named_paths, why_unfit_for_sandbox
from leadline.auditor.checks.scripts import ProjectFolder, Script
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, contradicted, unverified
from leadline.bridges import sandbox as sandboxes
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.homes import expand_home
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.text import plain
from leadline.bridges.sandbox import Sandbox, SandboxJob
from leadline.bridges.shell import is_allowed, programs, simple_commands
from leadline.bridges.shell.simple_commands import file_redirections

DEFAULT_TIMEOUT_SECONDS = 120
_REDIRECTION_REFUSED = re.compile(r"^bash: (?:line \d+: )?.{1,300}: (?:Permission denied|Read-only file system)$", re.M)


@dataclass(frozen=True)
class Execution:
    exit_code: int
    output: str
    """Both streams, without colour."""
    truncated: bool
    obstacle: str | None = None
    """A sign that Leadline's surroundings, not the work, were at fault."""
    files: Mapping[Path, bytes] = field(default_factory=dict)
    scripts: Sequence[tuple[list[str], Script]] = ()
    """The project's scripts that the command ran, each with the words that ran it."""

    def failure(self, expected: str, observed: str) -> Outcome:
        """Returns `contradicted`, unless an obstacle may explain why the run did not show what was claimed."""
        return unverified(f"could not tell, as {self.obstacle}") if self.obstacle else contradicted(expected, observed)


def pin_folders(evidence: Evidence, origin: Origin) -> dict[str, str | None]:
    """Returns `cwd` and `repo` as they are stored. Raises LeadlineError for a command that no shell could take."""
    if not evidence.value.strip():
        raise LeadlineError(f"{evidence.kind} evidence needs the shell command in `value`")
    if "\0" in f"{evidence.value}{evidence.cwd}{evidence.repo}":
        raise LeadlineError(f"{evidence.kind} evidence cannot hold a NUL character")
    repo = str(origin.resolve(evidence.repo)) if evidence.repo else None
    cwd = origin.resolve(evidence.cwd, repo)
    if not os.path.isdir(cwd) and os.path.isdir(origin.resolve(evidence.cwd)) and evidence.cwd:  # noqa: PTH112
        cwd = origin.resolve(evidence.cwd)
    return {"cwd": str(cwd), "repo": repo}


def sandbox_for(command: str, origin: Origin, environment: Environment) -> Sandbox | Outcome:
    """Returns the sandbox in which this agent may have this command run, or an outcome that says why there is none."""
    if refusal := origin.commands_refused or environment.command_refusal(origin):
        return unverified(f"the command was not run: {refusal}")
    if origin.files_elsewhere:
        return unverified("the command was not run: the agent's files are in a container or on another machine")
    settings = environment.commands
    sandbox = sandboxes.available(settings.sandbox)
    if sandbox is None and is_allowed(command, settings.allow):
        sandbox = sandboxes.available("off")
    advice = "no sandbox works here and it is not in `commands.allow`; the operator can run `leadline doctor`"
    return sandbox or unverified(f"the command was not run: {advice}")


def execute(
    command: str,
    cwd: Path,
    origin: Origin,
    environment: Environment,
    *,
    timeout: float | None = None,
    checkout: Path | None = None,
    readable: Sequence[Path] = (),
    env: Mapping[str, str] | None = None,
    collect: Sequence[Path] = (),
) -> Execution | Outcome:
    """Runs a command, or says in an `unverified` outcome why it was not run or did not finish.

    `checkout` is a throw-away folder of the caller's, which the command may really write to; `cwd` may lie in it.
    `collect` names files that the command writes, to be returned in `files`.
    """
    sandbox = sandbox_for(command, origin, environment)
    if isinstance(sandbox, Outcome):
        return sandbox
    workspace, home = Path(origin.workspace), origin.home
    private = environment.private.with_home(home)
    in_checkout = checkout is not None and real(cwd).is_relative_to(real(checkout))
    if not in_checkout and private.hides(cwd, workspace):
        return unverified(f"the command was not run: {cwd} is private and hidden from checks")
    if not os.path.isdir(cwd):  # noqa: PTH112 (pathlib raises where it may not look)
        return unverified(f"the command was not run: there is no folder {cwd} that Leadline can reach")
    project = ProjectFolder(cwd, workspace, private)
    if acts := environment.why_it_acts(command, project):
        return unverified(f"the command was not run: {acts}")
    named = named_paths(command, workspace if in_checkout else cwd, home)
    start = cwd if in_checkout else _opening_cd(command, home) or cwd
    # Landlock cannot let such a folder be listed; its copy can be.
    holds_private = any(real(start) in path.parents for path in (*private.sealed, *private.gateway))
    if rollback := environment.rollback:
        readable, env = [*readable, rollback.python_hook], {**rollback.variables, **(env or {})}
    job = SandboxJob(
        private,
        workspace,
        start,
        writes="refuse" if _only_reads(command) and not (holds_private or rollback) else "discard",
        network=environment.commands.network,
        readable=tuple(readable),
        writable=(checkout,) if checkout else (),
        named=tuple(path for path in named if not (checkout and path.is_relative_to(checkout))),
        env=env or {},
        home=home,
        rollback=rollback,
    )
    if reason := why_unfit_for_sandbox(command, job, sandbox):
        return unverified(reason)
    run = _run(command, job, sandbox, timeout or DEFAULT_TIMEOUT_SECONDS, collect)
    return run if isinstance(run, Outcome) else replace(run, scripts=list(project.scripts_in(command)))


def _run(
    command: str, job: SandboxJob, sandbox: Sandbox, timeout: float, collect: Sequence[Path]
) -> Execution | Outcome:
    try:
        ran = sandbox.run(command, job, timeout=timeout, collect=collect)
    except (OSError, UnicodeError) as error:
        return unverified(f"the command could not be started: {error}")
    if ran.exit_code is None:
        advice = "raise `timeoutSeconds` if it needs longer"
        return unverified(f"the command timed out after {timeout:g} s; {advice}", Reason.TIMED_OUT)
    output = plain(ran.output)
    finished = FinishedRun(command, output, job, sandbox)
    execution = Execution(ran.exit_code, output, ran.truncated, finished.obstacle(ran.exit_code != 0), ran.files)
    if execution.obstacle and _REDIRECTION_REFUSED.search(output):
        # A step never ran, so what came after may have read files that an earlier run left.
        return execution.failure("", "")
    return execution


def _opening_cd(command: str, home: Path) -> Path | None:
    """Returns the folder of a leading `cd /elsewhere`, since that is the project to make writable."""
    first = next(iter(simple_commands(command)), [])
    if not command.lstrip().startswith("cd ") or len(first) != 2:
        return None
    folder = expand_home(first[1], home)
    return folder if folder.is_absolute() and os.path.isdir(folder) else None  # noqa: PTH112


def _only_reads(command: str) -> bool:
    """Returns whether the command writes nothing, and so needs no copy of the project."""
    writes_a_file = any(">" in node.operator for node in file_redirections(command))
    commands = simple_commands(command)
    return bool(commands) and not writes_a_file and all(map(programs.only_reads, commands))
