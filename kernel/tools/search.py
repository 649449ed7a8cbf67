"""The `search` tool, which finds the lines that hold some text."""

import contextlib
import fnmatch
import os
from pathlib import Path

from pydantic import Field

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace

_MOST, _WIDTH = 100, 240


class Search(Arguments):
    text: str = Field(min_length=1, description="Plain text, in any case. For a pattern, use grep in the shell.")
    path: str = "."
    glob: str = Field("*", description="Only files with such a name, as *.py.")


def _run(arguments: Search, workspace: RunWorkspace) -> ToolResult:
    start, wanted = allowed_path(workspace, arguments.path), arguments.text.casefold()
    entries = (entry for entry in workspace.walk(start) if entry.is_file(follow_symlinks=False))
    files = (Path(entry.path) for entry in entries if fnmatch.fnmatch(entry.name, arguments.glob))
    found: list[str] = []
    for path in files if start.is_dir() else [start.resolve(strict=True)]:
        if len(found) > _MOST or workspace.is_interrupted():
            return ToolResult("\n".join([*found[:_MOST], "[There may be more. Narrow the search.]"]))
        with contextlib.suppress(OSError, LeadlineError):
            if wanted in (text := TextFile.read(path).text).casefold():
                name, lines = os.path.relpath(path, workspace.run.workspace), workspace.masker.mask(text).splitlines()
                found += [
                    f"{name}:{n}: {line[:_WIDTH]}" for n, line in enumerate(lines, 1) if wanted in line.casefold()
                ]
    return ToolResult("\n".join(found) or "Nothing was found.")


TOOL = Tool.of("search", "Find the lines that hold some text.", Search, _run)
