"""The `shell` tool, which runs a command in the sandbox."""

from dataclasses import replace

from pydantic import Field

from leadline.bridges.base.document import Json
from leadline.bridges.shell import program_of, programs, simple_commands
from leadline.bridges.test_command.selection import runs_tests
from leadline.kernel.state.records import Grant
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.grants import Refusal, require, risk_of
from leadline.kernel.workspace.processes import new_output, start_process
from leadline.kernel.workspace.run_workspace import RunWorkspace

_MOST_IN_BACKGROUND = 8
_SETTLING_SECONDS = 1
_LONGEST_RISKY_COMMAND = 2000
_OUTSIDE = "\n[Only the workspace is writable. If the goal needs another folder, use the ask tool.]"


class Shell(Arguments):
    command: str = Field(min_length=1, max_length=100_000)
    timeout: float = Field(120, gt=0, le=3600, description="Seconds.")
    background: bool = Field(False, description="Leave it running, as for a server. See the process tool.")


def run_command(workspace: RunWorkspace, command: str, timeout: float, env: dict[str, str] | None = None) -> ToolResult:
    """Runs a command in the sandbox and waits for it. Other tools may build on this."""
    process = start_process(workspace, command, env, on_output=workspace.on_output)
    try:
        exit_code = process.wait(timeout, workspace.is_interrupted)
    finally:
        process.end()
    output = new_output(process).rstrip()
    if exit_code is None:
        why = "the run was stopped" if workspace.is_interrupted() else f"it took more than {timeout:g} s"
        return ToolResult(f"{output}\n[Ended early: {why}.]".lstrip(), failed=True)
    hint = _OUTSIDE if "Read-only file system" in output and not workspace.for_small_model else ""
    return ToolResult(f"{output}\n[exit code {exit_code}]{hint}".lstrip("\n"), exit_code != 0, exit_code)


def _run(arguments: Shell, workspace: RunWorkspace) -> ToolResult:
    if "\0" in arguments.command:
        raise Refusal("A command cannot hold a NUL character.")
    if reason := risk_of(arguments.command, workspace.cwd):
        if len(arguments.command) > _LONGEST_RISKY_COMMAND:
            raise Refusal(f"The operator must read this, as {reason}. Send that part alone.")
        require(workspace, Grant(kind="command", what=arguments.command, why=reason))
    command = workspace.masker.unmask(arguments.command)
    if arguments.background:
        return _start(workspace, command)
    result = run_command(workspace, command, arguments.timeout)
    waited = any(program_of(argv) == "sleep" for argv in simple_commands(command))
    return replace(result, changed_elsewhere=not result.failed and (waited or bool(reason)))


def _start(workspace: RunWorkspace, command: str) -> ToolResult:
    if sum(process.wait(0, workspace.is_interrupted) is None for process in workspace.processes) >= _MOST_IN_BACKGROUND:
        raise Refusal(f"{_MOST_IN_BACKGROUND} processes are running already. Stop one first.")
    workspace.processes.append(process := start_process(workspace, command))
    workspace.cleanup.callback(process.end)
    exit_code = process.wait(_SETTLING_SECONDS, workspace.is_interrupted)
    state = f"process {len(workspace.processes)} is running" if exit_code is None else f"exit code {exit_code}"
    return ToolResult(f"{new_output(process)}[{state}]", bool(exit_code), exit_code, changed_elsewhere=not exit_code)


def _group(arguments: Json) -> str | None:
    """Makes each program a tool group, except for searches: finding nothing is no failed approach."""
    commands = simple_commands(str(arguments.get("command", "")))
    working = [name for argv in commands if (name := program_of(argv)) not in programs.INERT | programs.PRINTERS]
    name = next(iter(working), None) or (program_of(commands[0]) if commands else "")
    return None if name in programs.PREDICATES | programs.FILE_VIEWERS else f"shell {name}".strip()


def _acts(arguments: Json) -> bool:
    """Errs towards yes, unlike the auditor's table of effects, so that the checks are frozen before any change."""
    command = str(arguments.get("command", ""))
    commands = simple_commands(command)
    return not commands or _redirects(command) or not all(map(programs.only_reads, commands))


def only_runs_tests(arguments: Json) -> bool:
    command = str(arguments.get("command", ""))
    commands = simple_commands(command)
    return bool(commands) and not _redirects(command) and all(programs.only_reads(c) or runs_tests(c) for c in commands)


def _redirects(command: str) -> bool:
    return ">" in command.replace("2>&1", "").replace(">/dev/null", "")


_DESCRIPTION = "Run a bash command in the workspace. Only changes to the workspace last; /tmp and cd do not."
TOOL = replace(Tool.of("shell", _DESCRIPTION, Shell, _run), group=_group, acts=_acts)
