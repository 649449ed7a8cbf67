"""`write`"""

import contextlib

from leadline.bridges.errors import LeadlineError
from leadline.bridges.text import counted
from leadline.kernel.grants import reach
from leadline.kernel.tools.base import Arguments, Result, Tool
from leadline.kernel.tools.text_files import TextFile, replace_content
from leadline.kernel.work import Work


class Write(Arguments):
    path: str
    content: str


def _run(asked: Write, work: Work) -> Result:
    path = reach(work, asked.path, write=True)
    with contextlib.suppress(OSError, LeadlineError):
        work.vault.veil(TextFile.read(path).text)  # A continued run has yet to learn this file's masks.
    content = work.vault.unveil(asked.content).encode()
    replace_content(work, path, content)
    return Result(f"Wrote {counted(len(content), 'byte')} to {asked.path}.")


TOOL = Tool.of("write", "Create a file, or replace all of it.", Write, _run, family="write", acts=True)
