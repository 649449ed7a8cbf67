"""`write`"""

import contextlib

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile, replace_content
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import reach


class Write(Arguments):
    path: str
    content: str


def _run(asked: Write, work: ActiveRun) -> ToolResult:
    path = reach(work, asked.path, write=True)
    with contextlib.suppress(OSError, LeadlineError):
        work.vault.veil(TextFile.read(path).text)  # A continued run has yet to learn this file's masks.
    content = work.vault.unveil(asked.content).encode()
    replace_content(work, path, content)
    return ToolResult(f"Wrote {counted(len(content), 'byte')} to {asked.path}.")


TOOL = Tool.of("write", "Create a file, or replace all of it.", Write, _run, family="write", acts=True)
