"""The `edit` tool, which replaces a piece of text in a file."""

from pydantic import Field

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile, replace_content
from leadline.kernel.workspace.grants import allowed_path
from leadline.kernel.workspace.run_workspace import RunWorkspace


class Edit(Arguments):
    path: str
    old: str = Field(min_length=1, description="The exact text to replace.")
    new: str
    all: bool = Field(False, description="Replace every occurrence.")


def _run(arguments: Edit, workspace: RunWorkspace) -> ToolResult:
    path = allowed_path(workspace, arguments.path, write=True)
    file = TextFile.read(path)
    # Matching against the masked text would not find a secret's value; guesses at it must not be answered either.
    text = workspace.masker.mask(file.text)
    old = arguments.old.replace(file.newline, "\n")
    if old not in text:
        old = workspace.masker.unmask(old, only_given=True)
    found = text.count(old)
    if not found:
        raise LeadlineError(f"That text is not in {arguments.path}. Read the file, and copy the text exactly.")
    if found > 1 and not arguments.all:
        raise LeadlineError(f"That text is in {arguments.path} {found} times. Give more of it, or set all to true.")
    replace_content(workspace, path, file.encode(workspace.masker.unmask(text.replace(old, arguments.new))))
    return ToolResult(f"Made {counted(found, 'replacement')} in {arguments.path}.")


TOOL = Tool.of("edit", "Replace a piece of text in a file.", Edit, _run, group="edit", acts=True)
