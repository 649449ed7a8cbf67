"""`give_up`"""

from leadline.auditor.records.evidence import shown
from leadline.kernel.state.records import Exit, RunEnded
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.active_run import ActiveRun


class GiveUp(Arguments):
    why: str


def _run(asked: GiveUp, work: ActiveRun) -> ToolResult:
    raise RunEnded(Exit.GAVE_UP, f'The model gave up: "{shown(asked.why, 600)}"')


TOOL = Tool.of("give_up", "End the run as failed, saying what stands in the way. Better than pretending.", GiveUp, _run)
