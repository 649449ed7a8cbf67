"""`give_up`"""

from leadline.bridges.base.text import safe_line
from leadline.kernel.state.records import Exit, RunEnded
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun


class GiveUp(Arguments):
    why: str


def _run(asked: GiveUp, work: ActiveRun) -> ToolResult:
    raise RunEnded(Exit.GAVE_UP, f'The model gave up: "{safe_line(asked.why, 600)}"')


TOOL = Tool.of("give_up", "End the run as failed, saying what stands in the way. Better than pretending.", GiveUp, _run)
