"""The `process` tool, which reads, waits for or stops a background process."""

from pydantic import Field

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.processes import new_output
from leadline.kernel.workspace.run_workspace import RunWorkspace


class ProcessQuery(Arguments):
    id: int
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for it to end.")
    stop: bool = False


def _run(arguments: ProcessQuery, workspace: RunWorkspace) -> ToolResult:
    if not 1 <= arguments.id <= len(workspace.processes):
        raise LeadlineError(f"There is no process {arguments.id}. Processes end when a run pauses; start it again.")
    process = workspace.processes[arguments.id - 1]
    exit_code = process.wait(arguments.wait, workspace.is_interrupted)
    state = "still running" if exit_code is None else f"exit code {exit_code}"
    if arguments.stop and exit_code is None:
        process.end()
        state = "stopped"
    return ToolResult(f"{new_output(process)}[{state}]", exit_code=exit_code, changed_elsewhere=True)


TOOL = Tool.of("process", "Read a background process's new output, wait for it, or stop it.", ProcessQuery, _run)
