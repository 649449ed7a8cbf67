"""Carries a run out in front of whoever typed the command, and prints how it ended."""

import itertools
import sys
from collections.abc import Iterable

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line, plain
from leadline.kernel.runs import operations, report
from leadline.kernel.runs.changes import changes_of
from leadline.kernel.runs.driver import StartedRun
from leadline.kernel.state.extensions import Watcher
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Run
from leadline.plugin.cli import output

_DIFF_LINES_AT_THE_END, _WHOLE_REPLY = 120, 10**6


def carry_out(started: StartedRun, *, attended: bool) -> tuple[Run, str]:
    """Returns the run, and the text of its result. Ctrl+C stops its step, and the run can be continued."""
    if output.wants_json():
        run = _execute(started, Watcher(on_retry=_note_retry))
        return run, _result(run, with_reply=True)
    from leadline.plugin.cli.kernel.live_view import LiveView

    with (view := LiveView()).showing():
        run = _execute(started, view.watcher(attended=attended))
    return run, _result(run, with_reply=not (view.has_shown_reply and sys.stdout.isatty()))


def _execute(started: StartedRun, watcher: Watcher) -> Run:
    try:
        return started.execute(watcher)
    except KeyboardInterrupt:
        return operations.get(started.kernel, started.run.id)


def _note_retry(reason: str, seconds: float) -> None:
    print(plain(mask(report.retry_line(reason, seconds))), file=sys.stderr, flush=True)


def _result(run: Run, *, with_reply: bool) -> str:
    if run.status == "answered":
        return "\n".join([*[run.reply] * with_reply, *report.doubts(run)])
    return report.result(run, reply_width=_WHOLE_REPLY * with_reply)


def print_short_diff(kernel: Kernel, run: Run, for_more: str) -> None:
    """Prints the start of the run's diff. `for_more` is the command that shows all of it."""
    if run.changed and not output.wants_json():
        try:
            lines = list(itertools.islice(changes_of(kernel, run).diff(), _DIFF_LINES_AT_THE_END + 1))
        except LeadlineError as error:
            lines = [one_line(str(error), 300)]
        more = [f"… {for_more} shows the rest."] * (len(lines) > _DIFF_LINES_AT_THE_END)
        print_diff([*lines[:_DIFF_LINES_AT_THE_END], *more, ""])


def print_diff(lines: Iterable[str]) -> None:
    if not sys.stdout.isatty():
        return output.write(plain("\n".join(lines)))
    from rich.console import Console

    from leadline.plugin.cli.kernel import styled

    Console().print(styled.diff(lines), soft_wrap=True)
