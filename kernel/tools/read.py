"""The `read` tool, which shows a text file, a page at a time."""

from pydantic import Field

from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace

_FOOTER_CHARACTERS = 100


class Read(Arguments):
    path: str
    line: int = Field(1, ge=0, description="The first line to show.")


def _run(arguments: Read, workspace: RunWorkspace) -> ToolResult:
    # The whole file is masked, because a page could begin in the middle of a private key.
    lines = workspace.masker.mask(TextFile.read(allowed_path(workspace, arguments.path)).text).splitlines(keepends=True)
    start = end = max(arguments.line, 1) - 1
    room = workspace.max_output() - _FOOTER_CHARACTERS
    while end < len(lines) and (end == start or len(lines[end]) <= room):
        room, end = room - len(lines[end]), end + 1
    more = f"\n[Lines {start + 1}-{end} of {len(lines)}. Read on with line={end + 1}.]" if end < len(lines) else ""
    return ToolResult("".join(lines[start:end]) + more or f"[The file has {len(lines)} lines.]")


TOOL = Tool.of("read", "Read a text file.", Read, _run)
