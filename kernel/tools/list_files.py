"""The `list` tool, which lists the files in a folder."""

import itertools
import os

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace

_MOST = 200


class List(Arguments):
    path: str = "."


def list_names(workspace: RunWorkspace, path: str, most: int) -> list[str]:
    """Returns the names under a folder, nearest first, with "..." last if there are more."""
    folder = allowed_path(workspace, path)
    if not folder.is_dir():
        raise LeadlineError(f"{path} is not a folder.")
    entries = (entry for entry in workspace.walk(folder) if entry.name != ".git")
    names = [
        os.path.relpath(entry.path, folder) + ("/" if entry.is_dir(follow_symlinks=False) else "")
        for entry in itertools.islice(entries, most + 1)
    ]
    return names if len(names) <= most else [*names[:most], "..."]


def _run(arguments: List, workspace: RunWorkspace) -> ToolResult:
    return ToolResult("\n".join(list_names(workspace, arguments.path, _MOST)) or "The folder is empty.")


TOOL = Tool.of("list", "List the files in a folder and below it.", List, _run)
