"""The `restore` tool, which undoes the last write or edit of a file."""

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import earlier_version, replace_content
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace


class Restore(Arguments):
    path: str


def _run(arguments: Restore, workspace: RunWorkspace) -> ToolResult:
    path = allowed_path(workspace, arguments.path, write=True)
    copy = earlier_version(workspace.folder, path)
    if copy.exists():
        replace_content(workspace, path, copy.read_bytes())
        return ToolResult(f"{arguments.path} is as it was before the last write or edit.")
    if not copy.with_suffix(".absent").exists():
        raise LeadlineError(f"There is no earlier version of {arguments.path}: only write and edit keep one.")
    replace_content(workspace, path, None)
    return ToolResult(f"Removed {arguments.path}, which did not exist before.")


TOOL = Tool.of("restore", "Undo the last write or edit of a file.", Restore, _run, group="restore", acts=True)
