"""Following a run from a terminal."""

import sys

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import plain
from leadline.kernel.runs import operations, report
from leadline.kernel.runs.driver import StartedRun
from leadline.kernel.state.extensions import Watcher
from leadline.kernel.state.records import Grant, Run, Step


def drive(started: StartedRun, watching: Watcher) -> Run:
    """Ctrl+C stops the step, and the run can be continued."""
    try:
        return started.execute(watching)
    except KeyboardInterrupt:
        return operations.get(started.kernel, started.run.id)


def watcher() -> Watcher:
    def on_step(step: Step) -> None:
        if step.kind != "notice" and (step.state == "started" or step.failed):
            say(f"  {report.step_line(step).removesuffix(' (started)')}")

    return Watcher(on_step=on_step, ask=_ask)


def say(text: str, end: str = "\n") -> None:
    print(plain(mask(text)), end=end, file=sys.stderr, flush=True)


def _ask(grant: Grant) -> bool:
    say(f"The run asks to {grant}. Allow it? [y/N] ", end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
