"""Shows a run on standard error as it happens: the model's words, each call and its output, retries and checks."""

import contextlib
import difflib
import sys
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import one_line, plain
from leadline.kernel.runs.report import retry_line
from leadline.kernel.state.extensions import Watcher
from leadline.kernel.state.records import Grant, Step
from leadline.plugin.cli.kernel import styled

_FIRST_LINES, _LAST_LINES, _EDIT_LINES, _WIDEST = 12, 12, 16, 300
_KEPT_OUTPUT = 16 * 1024
_THINKING = "Thinking"


class LiveView:
    """At a terminal it streams, with a line that says what is going on. Elsewhere it writes whole lines."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self.has_shown_reply = False
        self._streams = self._console.is_interactive
        self._live = Live(self, console=self._console, transient=True, redirect_stdout=False, refresh_per_second=8)
        self._spinner, self._status = Spinner("dots"), _THINKING
        self._pending, self._has_streamed, self._announced = "", False, 0
        self._output, self._lines_shown = "", 0

    def watcher(self, *, attended: bool) -> Watcher:
        return Watcher(
            on_step=self._step,
            on_text=self._text,
            on_output=self._printed,
            on_status=self._busy,
            on_retry=self._retry,
            answer=self._answer if attended else None,
            ask=self._ask if attended else None,
        )

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        with self._live if self._streams else contextlib.nullcontext():
            try:
                yield
            finally:
                self._flush()
                self.has_shown_reply |= self._has_streamed

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self._pending.strip():
            lines = console.render_lines(styled.words(self._pending), options.reset_height(), pad=False)
            yield SegmentLines(lines[-max(1, console.height - 3) :], new_lines=True)
        latest = plain(mask(self._output)).split("\n")[-2:-1] if self._lines_shown >= _FIRST_LINES else []
        self._spinner.update(
            text=Text(one_line("".join(latest) or self._status, max(10, options.max_width - 4)), "dim")
        )
        yield self._spinner

    def _line(self, text: str, style: str = "") -> None:
        self._console.print(Text(plain(mask(text)), style), soft_wrap=not self._streams)

    def _text(self, piece: str) -> None:
        if self._streams:
            self._has_streamed = True
            self._pending += piece
            if "\n" in piece:
                finished, self._pending = styled.finished_blocks(self._pending)
                self._say(finished)

    def _say(self, text: str) -> None:
        if text.strip():
            self._console.print(styled.words(text))
            self._console.line()

    def _flush(self) -> None:
        pending, self._pending = self._pending, ""
        self._say(pending)

    def _busy(self, text: str) -> None:
        self._flush()
        self._status = text
        self._line(f"· {text}", "dim")

    def _retry(self, reason: str, seconds: float) -> None:
        self._flush()
        self._has_streamed = False
        self._line(retry_line(reason, seconds), "yellow")

    def _printed(self, piece: str) -> None:
        """Shows the first lines as they come. All of it is masked together, since a key spans many lines."""
        self._output = (self._output + piece)[-_KEPT_OUTPUT:]
        if self._lines_shown < _FIRST_LINES:
            lines = plain(mask(self._output)).split("\n")[:-1][self._lines_shown : _FIRST_LINES]
            self._lines_shown += len(lines)
            self._detail(lines)

    def _detail(self, lines: list[str], style: str = "dim") -> None:
        for line in lines:
            self._line(f"  │ {line[:_WIDEST]}", style)

    def _step(self, step: Step) -> None:
        self._flush()
        if step.number != self._announced:
            self._announce(step)
        if step.state == "finished":
            self._outcome(step)
            self._status, self._output, self._lines_shown = _THINKING, "", 0

    def _announce(self, step: Step) -> None:
        # Where nothing streams, the reply comes with the result.
        said = step.result if step.kind == "reply" and self._streams else step.said
        self._say("" if self._has_streamed else said)
        self._announced, self._has_streamed = step.number, False
        self.has_shown_reply |= step.kind == "reply" and self._streams
        if step.kind == "tool" and step.tool != "ask_user":
            self._status = "Running"
            self._line(f"● {step.headline}", "bold")

    def _outcome(self, step: Step) -> None:
        lines = step.result.splitlines()
        if step.kind == "review" and step.failed:
            self._line("✗ The review failed", "red")
            self._detail([line for line in lines[1:] if line.startswith(("The check ", "Your reply", "A second"))])
        elif step.kind == "notice" and step.failed:
            self._line(f"✗ {step.action}", "yellow")
        elif step.tool == "edit" and not step.failed:
            old, new = (str(step.arguments.get(key, "")).splitlines() for key in ("old", "new"))
            changed = list(difflib.unified_diff(old, new, lineterm="", n=1))[3:]
            self._console.print(styled.diff(changed[:_EDIT_LINES], "  │ "), soft_wrap=True)
        elif step.tool == "plan" and not step.failed:
            steps = step.arguments.get("steps")
            self._detail([*(f"- {text}" for text in (steps if isinstance(steps, list) else ())), *lines])
        elif step.tool and (step.failed or step.tool not in ("read", "list", "search", "fetch", "ask_user")):
            self._rest_of(step, lines[self._lines_shown :])

    def _rest_of(self, step: Step, lines: list[str]) -> None:
        lines = [line for line in lines if line != "[exit code 0]"]
        if (hidden := len(lines) - _LAST_LINES) > 0:
            lines = ["…", *lines[hidden:]]
        self._detail(lines, "red" if step.failed else "dim")

    @contextlib.contextmanager
    def _paused(self) -> Iterator[None]:
        self._flush()
        self._live.stop()
        yield
        if self._streams:
            self._live.start()

    def _ask(self, grant: Grant) -> bool:
        with self._paused():
            return _typed(f"The run asks to {grant}. Allow it? [y/N] ").lower() in ("y", "yes")

    def _answer(self, question: str) -> str:
        with self._paused():
            self._line("? The model asks", "bold")
            self._say(question)
            return _typed("Your answer: ")


def _typed(prompt: str) -> str:
    print(plain(mask(prompt)), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()
