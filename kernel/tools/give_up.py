"""The `give_up` tool, which ends the run as failed."""

from leadline.bridges.base.text import safe_line
from leadline.kernel.state.records import Exit, RunEnded
from leadline.kernel.tools.base import Arguments, Tool, ToolResult
from leadline.kernel.workspace.run_workspace import RunWorkspace


class GiveUp(Arguments):
    why: str


def _run(arguments: GiveUp, workspace: RunWorkspace) -> ToolResult:
    raise RunEnded(Exit.GAVE_UP, f'The model gave up: "{safe_line(arguments.why, 600)}"')


TOOL = Tool.of("give_up", "End the run as failed, saying what stands in the way. Better than pretending.", GiveUp, _run)
