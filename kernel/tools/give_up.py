"""`give_up`"""

from leadline.auditor.evidence import shown
from leadline.kernel.records import Exit, RunEnded
from leadline.kernel.tools.base import Arguments, Result, Tool
from leadline.kernel.work import Work


class GiveUp(Arguments):
    why: str


def _run(asked: GiveUp, work: Work) -> Result:
    raise RunEnded(Exit.GAVE_UP, f'The model gave up: "{shown(asked.why, 600)}"')


TOOL = Tool.of("give_up", "End the run as failed, saying what stands in the way. Better than pretending.", GiveUp, _run)
