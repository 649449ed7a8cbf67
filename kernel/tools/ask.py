"""`ask`"""

from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import reach


class Ask(Arguments):
    path: str
    why: str


def _run(asked: Ask, work: ActiveRun) -> ToolResult:
    path = reach(work, asked.path, write=True, why=asked.why)
    shell = "" if path.exists() else " The shell can only once it exists, so create it with the write tool."
    return ToolResult(f"You may write to {path}.{shell}", changed_elsewhere=True)


TOOL = Tool.of("ask", "Ask the operator to let you write to a path outside the workspace.", Ask, _run)
