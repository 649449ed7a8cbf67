"""The `notes` tool, which keeps and searches notes that last from run to run."""

from pydantic import Field

from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.run_workspace import RunWorkspace

_SHOWN = 10


class Notes(Arguments):
    add: str = Field("", description="A lasting fact or convention, in one sentence.")
    search: str = ""


def _run(arguments: Notes, workspace: RunWorkspace) -> ToolResult:
    notes, run = workspace.notes, workspace.run
    if arguments.add:
        notes.add(run.agent, arguments.add, f"run {run.id}", run.id)
        return ToolResult("Noted.")
    return ToolResult("\n".join(notes.search(run.agent, arguments.search, _SHOWN)) or "No note matches.")


TOOL = Tool.of("notes", "Keep a note for later runs, or search earlier ones.", Notes, _run)
