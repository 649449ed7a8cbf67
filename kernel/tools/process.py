"""`process`"""

from pydantic import Field

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun


class Look(Arguments):
    id: int
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for it to end.")
    stop: bool = False


def _run(asked: Look, work: ActiveRun) -> ToolResult:
    if not 1 <= asked.id <= len(work.processes):
        raise LeadlineError(f"There is no process {asked.id}. Processes end when a run pauses; start it again.")
    process = work.processes[asked.id - 1]
    exit_code = process.wait(asked.wait, work.is_interrupted)
    state = "still running" if exit_code is None else f"exit code {exit_code}"
    if asked.stop and exit_code is None:
        process.end()
        state = "stopped"
    return ToolResult(f"{process.take_output()}[{state}]", exit_code=exit_code, changed_elsewhere=True)


TOOL = Tool.of("process", "Read a background process's new output, wait for it, or stop it.", Look, _run)
