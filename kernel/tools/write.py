"""The `write` tool, which creates or replaces a file."""

import contextlib

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile, replace_content
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace


class Write(Arguments):
    path: str
    content: str


def _run(arguments: Write, workspace: RunWorkspace) -> ToolResult:
    path = allowed_path(workspace, arguments.path, write=True)
    with contextlib.suppress(OSError, LeadlineError):
        workspace.masker.mask(TextFile.read(path).text)  # A continued run does not know its masks yet.
    content = workspace.masker.unmask(arguments.content).encode()
    replace_content(workspace, path, content)
    return ToolResult(f"Wrote {counted(len(content), 'byte')} to {arguments.path}.")


TOOL = Tool.of("write", "Create a file, or replace all of it.", Write, _run, group="write", acts=True)
