"""`notes`"""

from pydantic import Field

from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun

_SHOWN = 10


class Notes(Arguments):
    add: str = Field("", description="A lasting fact or convention, in one sentence.")
    search: str = ""


def _run(asked: Notes, work: ActiveRun) -> ToolResult:
    notes, run = work.kernel.extensions.notes, work.run
    if asked.add:
        notes.add(run.agent, asked.add, f"run {run.id}")
        return ToolResult("Noted.")
    return ToolResult("\n".join(notes.search(run.agent, asked.search, _SHOWN)) or "No note matches.")


TOOL = Tool.of("notes", "Keep a note for later runs, or search earlier ones.", Notes, _run)
