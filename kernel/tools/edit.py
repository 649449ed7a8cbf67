"""`edit`"""

from pydantic import Field

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import counted
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.tools.text_files import TextFile, replace_content
from leadline.kernel.workspace.active_run import ActiveRun
from leadline.kernel.workspace.grants import reach


class Edit(Arguments):
    path: str
    old: str = Field(min_length=1, description="The exact text to replace.")
    new: str
    all: bool = Field(False, description="Replace every occurrence.")


def _run(asked: Edit, work: ActiveRun) -> ToolResult:
    path = reach(work, asked.path, write=True)
    file = TextFile.read(path)
    # Matching against the masked text would not find a secret's value; guesses at it must not be answered either.
    text = work.vault.veil(file.text)
    old = asked.old.replace(file.newline, "\n")
    if old not in text:
        old = work.vault.unveil(old, only_given=True)
    found = text.count(old)
    if not found:
        raise LeadlineError(f"That text is not in {asked.path}. Read the file, and copy the text exactly.")
    if found > 1 and not asked.all:
        raise LeadlineError(f"That text is in {asked.path} {found} times. Give more of it, or set all to true.")
    replace_content(work, path, file.encode(work.vault.unveil(text.replace(old, asked.new))))
    return ToolResult(f"Made {counted(found, 'replacement')} in {asked.path}.")


TOOL = Tool.of("edit", "Replace a piece of text in a file.", Edit, _run, family="edit", acts=True)
