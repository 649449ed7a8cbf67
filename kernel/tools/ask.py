"""`ask`"""

from leadline.kernel.grants import reach
from leadline.kernel.tools.base import Arguments, Result, Tool
from leadline.kernel.work import Work


class Ask(Arguments):
    path: str
    why: str


def _run(asked: Ask, work: Work) -> Result:
    path = reach(work, asked.path, write=True, why=asked.why)
    shell = "" if path.exists() else " The shell can only once it exists, so create it with the write tool."
    return Result(f"You may write to {path}.{shell}", changed_elsewhere=True)


TOOL = Tool.of("ask", "Ask the operator to let you write to a path outside the workspace.", Ask, _run)
