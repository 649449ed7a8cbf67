"""`restore`"""

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import earlier_version, replace_content
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import reach


class Restore(Arguments):
    path: str


def _run(asked: Restore, work: ActiveRun) -> ToolResult:
    path = reach(work, asked.path, write=True)
    copy = earlier_version(work, path)
    if copy.exists():
        replace_content(work, path, copy.read_bytes())
        return ToolResult(f"{asked.path} is as it was before the last write or edit.")
    if not copy.with_suffix(".absent").exists():
        raise LeadlineError(f"There is no earlier version of {asked.path}: only write and edit keep one.")
    replace_content(work, path, None)
    return ToolResult(f"Removed {asked.path}, which did not exist before.")


TOOL = Tool.of("restore", "Undo the last write or edit of a file.", Restore, _run, family="restore", acts=True)
