"""`shell`"""

from dataclasses import replace
from pathlib import Path

from pydantic import Field

from leadline.bridges.base.document import Json
from leadline.bridges.shell import program_of, programs, simple_commands
from leadline.kernel.state.records import Grant
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import Refusal, require
from leadline.kernel.workspace.processes import Process
from leadline.kernel.workspace.risks import risk

_MOST_IN_BACKGROUND = 8
_SETTLING_SECONDS = 1
_LONGEST_RISKY_COMMAND = 2000
_OUTSIDE = "\n[Only the workspace is writable. If the goal needs another folder, use the ask tool.]"


class Shell(Arguments):
    command: str = Field(min_length=1, max_length=100_000)
    timeout: float = Field(120, gt=0, le=3600, description="Seconds.")
    background: bool = Field(False, description="Leave it running, as for a server. See the process tool.")


def run_command(work: ActiveRun, command: str, timeout: float, env: dict[str, str] | None = None) -> ToolResult:
    """In the sandbox, to its end. Other tools may build on this."""
    process = Process(work, command, env)
    try:
        exit_code = process.wait(timeout, work.is_interrupted)
    finally:
        process.end()
    output = process.take_output().rstrip()
    if exit_code is None:
        why = "the run was stopped" if work.is_interrupted() else f"it took more than {timeout:g} s"
        return ToolResult(f"{output}\n[Ended early: {why}.]".lstrip(), failed=True)
    hint = _OUTSIDE if "Read-only file system" in output and work.mode != "small" else ""
    return ToolResult(f"{output}\n[exit code {exit_code}]{hint}".lstrip("\n"), exit_code != 0, exit_code)


def _run(asked: Shell, work: ActiveRun) -> ToolResult:
    if "\0" in asked.command:
        raise Refusal("A command cannot hold a NUL character.")
    if reason := risk(asked.command, Path(work.run.workspace)):
        if len(asked.command) > _LONGEST_RISKY_COMMAND:
            raise Refusal(f"The operator must read this, as {reason}. Send that part alone.")
        require(work, Grant(kind="command", what=asked.command, why=reason))
    command = work.vault.unveil(asked.command)
    if asked.background:
        return _start(work, command)
    result = run_command(work, command, asked.timeout)
    waited = any(program_of(argv) == "sleep" for argv in simple_commands(command))
    return replace(result, changed_elsewhere=not result.failed and (waited or bool(reason)))


def _start(work: ActiveRun, command: str) -> ToolResult:
    if sum(process.wait(0, work.is_interrupted) is None for process in work.processes) >= _MOST_IN_BACKGROUND:
        raise Refusal(f"{_MOST_IN_BACKGROUND} processes are running already. Stop one first.")
    work.processes.append(process := Process(work, command))
    work.cleanup.callback(process.end)
    exit_code = process.wait(_SETTLING_SECONDS, work.is_interrupted)
    state = f"process {len(work.processes)} is running" if exit_code is None else f"exit code {exit_code}"
    return ToolResult(f"{process.take_output()}[{state}]", bool(exit_code), exit_code, changed_elsewhere=not exit_code)


def _family(arguments: Json) -> str | None:
    """Each program is its own. Looking for something and not finding it is no failed approach."""
    commands = simple_commands(str(arguments.get("command", "")))
    doers = [name for argv in commands if (name := program_of(argv)) not in programs.INERT | programs.PRINTERS]
    name = next(iter(doers), None) or (program_of(commands[0]) if commands else "")
    return None if name in programs.PREDICATES | programs.FILE_VIEWERS else f"shell {name}".strip()


def _acts(arguments: Json) -> bool:
    command = str(arguments.get("command", ""))
    commands = simple_commands(command)
    redirects = ">" in command.replace("2>&1", "").replace(">/dev/null", "")
    return not commands or redirects or not all(map(programs.only_reads, commands))


_DESCRIPTION = "Run a bash command in the workspace. Only changes to the workspace last; /tmp and cd do not."
TOOL = replace(Tool.of("shell", _DESCRIPTION, Shell, _run), family=_family, acts=_acts)
