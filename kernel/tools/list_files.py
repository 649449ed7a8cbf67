"""`list`"""

import itertools
import os

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.folders import walk
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import reach

_MOST = 200


class List(Arguments):
    path: str = "."


def names_in(work: ActiveRun, path: str, most: int) -> list[str]:
    """Nearest first, with "..." last if there are more."""
    folder = reach(work, path)
    if not folder.is_dir():
        raise LeadlineError(f"{path} is not a folder.")
    entries = (entry for entry in walk(folder, work.environment.private, work.run.root) if entry.name != ".git")
    names = [
        os.path.relpath(entry.path, folder) + ("/" if entry.is_dir(follow_symlinks=False) else "")
        for entry in itertools.islice(entries, most + 1)
    ]
    return names if len(names) <= most else [*names[:most], "..."]


def _run(asked: List, work: ActiveRun) -> ToolResult:
    return ToolResult("\n".join(names_in(work, asked.path, _MOST)) or "The folder is empty.")


TOOL = Tool.of("list", "List the files in a folder and below it.", List, _run)
