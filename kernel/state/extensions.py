"""The protocols by which other parts plug into the kernel."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.records import Grant, Run, Step
from leadline.kernel.state.settings import Recipe

log = logging.getLogger(__name__)

ToolT = TypeVar("ToolT", covariant=True)


class Adviser(Protocol):
    def advise(self, run: Run, token_budget: int) -> str:
        """Returns text for the prompt, or "". Called before acting, and after a failure (see `run.last_failure`).

        Text that this run has been shown already is not shown again, and text past the budget is cut.
        """


class Observer(Protocol):
    def observe(self, run: Run, steps: Sequence[Step]) -> None:
        """Called whenever a run ends or pauses. See `run.exit`, `checks`, `claims` and `advice`."""


class ToolSource(Protocol[ToolT]):
    """Supplies each `kernel.tools.base.Tool` of an extension. It is asked before every step, so needs no restart."""

    def tools(self, run: Run) -> Sequence[ToolT]: ...

    def recipes(self, run: Run) -> Mapping[str, Recipe]: ...


class CheckSource(Protocol):
    def checks(self, run: Run) -> Sequence[RunCheck]:
        """Returns checks to join the review. Called before the work, and at each review (see `run.changed`)."""


class NoteKeeper(Protocol):
    def add(self, agent: str, text: str, source: str, run_id: int | None = None) -> None:
        """Keeps a note. `run_id` is the run whose model wrote it, or None for a note from the operator."""

    def search(self, agent: str, query: str, limit: int) -> list[str]:
        """Returns the best matches, or the newest notes if the query is empty."""


@dataclass(frozen=True)
class Extensions:
    notes: NoteKeeper
    advisers: Sequence[Adviser] = ()
    observers: Sequence[Observer] = ()
    tool_sources: Sequence[ToolSource[Any]] = ()
    check_sources: Sequence[CheckSource] = ()
    skill_files: Callable[[str], Sequence[Path]] = lambda agent: ()
    """Returns the SKILL.md files that the operator wrote for an agent."""


@dataclass(frozen=True)
class Switches:
    """Turns parts of the loop off, to measure what each is worth. The review and the sandbox have no switch."""

    repeat_block: bool = True
    group_closing: bool = True
    review_retry: bool = True
    advice: bool = True


@dataclass(frozen=True)
class Watcher:
    """The callbacks of a terminal or an editor that follows a run."""

    on_step: Callable[[Step], None] = lambda step: None
    """Called when a tool call starts, and when any step finishes."""
    on_text: Callable[[str], None] = lambda piece: None
    """Called with the model's words as they stream, before any review."""
    on_output: Callable[[str], None] = lambda piece: None
    """Called with what a command prints, as it does. Secrets are not masked, since one may span two pieces."""
    on_status: Callable[[str], None] = lambda text: None
    """Called when something slow begins that is no step, such as a run of the checks."""
    on_retry: Callable[[str, float], None] = lambda reason, seconds: None
    """Called when the model is to be asked again after a pause. The words that had streamed are void."""
    answer: Callable[[str], str] | None = None
    """Puts the model's question to an operator who is present. Without it, the run waits."""
    ask: Callable[[Grant], bool] | None = None
    """Asks an operator who is present. If it is set, the run opens no incident."""


@contextlib.contextmanager
def skip_on_error(who: str) -> Iterator[None]:
    """Logs and drops any error in the block, so that a broken extension or watcher cannot end a run."""
    try:
        yield
    except Exception:
        log.exception("%s failed; the run goes on without it", who)
