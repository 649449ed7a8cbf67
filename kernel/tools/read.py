"""`read`"""

from pydantic import Field

from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import reach
from leadline.kernel.workspace.long_output import room_for_output

_FOOTER_CHARACTERS = 100


class Read(Arguments):
    path: str
    line: int = Field(1, ge=0, description="The first line to show.")


def _run(asked: Read, work: ActiveRun) -> ToolResult:
    # Masked whole, since a page could begin in the middle of a private key.
    lines = work.vault.veil(TextFile.read(reach(work, asked.path)).text).splitlines(keepends=True)
    start = end = max(asked.line, 1) - 1
    room = room_for_output(work) - _FOOTER_CHARACTERS
    while end < len(lines) and (end == start or len(lines[end]) <= room):
        room, end = room - len(lines[end]), end + 1
    more = f"\n[Lines {start + 1}-{end} of {len(lines)}. Read on with line={end + 1}.]" if end < len(lines) else ""
    return ToolResult("".join(lines[start:end]) + more or f"[The file has {len(lines)} lines.]")


TOOL = Tool.of("read", "Read a text file.", Read, _run)
