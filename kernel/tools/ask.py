"""The `ask` tool, which asks the operator for permission to write outside the workspace."""

from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace


class Ask(Arguments):
    path: str
    why: str


def _run(arguments: Ask, workspace: RunWorkspace) -> ToolResult:
    path = allowed_path(workspace, arguments.path, write=True, why=arguments.why)
    shell = "" if path.exists() else " The shell can only once it exists, so create it with the write tool."
    return ToolResult(f"You may write to {path}.{shell}", changed_elsewhere=True)


TOOL = Tool.of("ask", "Ask the operator to let you write to a path outside the workspace.", Ask, _run)
