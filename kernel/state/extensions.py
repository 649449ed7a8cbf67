"""Where other parts plug into the kernel. An adviser, observer or source that raises is logged and skipped."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from leadline.kernel.state.records import Grant, Run, Step
from leadline.kernel.state.settings import Recipe

if TYPE_CHECKING:
    from leadline.kernel.tools.base import Tool


class Adviser(Protocol):
    def advise(self, run: Run, token_budget: int) -> str:
        """Text for the prompt, or "". Asked before acting, and after a failure, which is in `run.last_failure`.

        Text that this run has been shown already is not shown again, and text past the budget is cut.
        """


class Observer(Protocol):
    def observe(self, run: Run, steps: Sequence[Step]) -> None:
        """Told at every exit, so again after a run is continued. See `run.exit`, `checks`, `claims` and `advice`."""


class ToolSource(Protocol):
    """Asked before every step, so what it adds needs no restart."""

    def tools(self, run: Run) -> Sequence["Tool"]: ...

    def recipes(self, run: Run) -> Mapping[str, Recipe]: ...


class NoteKeeper(Protocol):
    def add(self, agent: str, text: str, source: str) -> None:
        """`source` is "operator", or "run N" for a note that the model wrote."""

    def search(self, agent: str, query: str, limit: int) -> list[str]:
        """The best matches, or with no query the newest."""


@dataclass(frozen=True)
class Extensions:
    notes: NoteKeeper
    advisers: Sequence[Adviser] = ()
    observers: Sequence[Observer] = ()
    tool_sources: Sequence[ToolSource] = ()


@dataclass(frozen=True)
class Switches:
    """For measuring what each part is worth. The review and the sandbox have no switch."""

    repeat_block: bool = True
    family_closing: bool = True
    review_retry: bool = True
    advice: bool = True


@dataclass(frozen=True)
class Watcher:
    """Whoever is following a run as it goes."""

    on_step: Callable[[Step], None] = field(default=lambda step: None)
    """When a tool call starts, and when any step finishes."""
    on_text: Callable[[str], None] = field(default=lambda piece: None)
    """The model's words as they stream, not yet reviewed."""
    ask: Callable[[Grant], bool] | None = None
    """An operator who is present. With one, the run opens no incident."""
