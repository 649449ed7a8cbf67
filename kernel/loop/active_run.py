"""The `ActiveRun`: what the loop knows of a run while it is carried out. Tools get only its `workspace`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import Model
from leadline.kernel.state import run_hypothesis
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.extensions import Watcher, skip_on_error
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run, RunEnded, Step
from leadline.kernel.state.store import Store
from leadline.kernel.tools.base import Tool
from leadline.kernel.tools.registry import available_tools
from leadline.kernel.workspace import instructions
from leadline.kernel.workspace.changes import RunChanges
from leadline.kernel.workspace.fingerprint import Fingerprints
from leadline.kernel.workspace.run_workspace import OUTPUT_FOLDER, RunWorkspace

if TYPE_CHECKING:
    from leadline.auditor.claims.effects.table import Effects

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")
_STOP_POLL_SECONDS = 0.2
_MOST_OUTPUT_CHARACTERS = 12_000


class ActiveRun:
    def __init__(self, kernel: Kernel, run: Run, model: Model, watcher: Watcher) -> None:
        self._kernel, self._ledger = kernel, kernel.auditor.ledger
        self.run, self.model, self.watcher = run, model, watcher
        self.settings, self.switches, self.masker = kernel.settings, kernel.switches, kernel.masker
        self.advisers = kernel.extensions.advisers if kernel.switches.advice else ()
        self.mode, self.context_tokens = model.mode, model.context_tokens
        self.home, private, folder = kernel.auditor.home, kernel.auditor.environment.private, kernel.folder_of(run)
        theirs = instructions.skill_files(instructions.skill_folders(Path(run.source)))
        own = list(kernel.extensions.skill_files(run.agent))
        self.skill_files = [*theirs, *own]
        # A link in a project must not open a folder that holds anything private.
        shown = (*(file for file in theirs if _is_open(real(file.parent), private, Path(run.source))), *own)
        self.workspace = RunWorkspace(
            run=run,
            folder=folder,
            environment=kernel.auditor.environment,
            masker=kernel.masker,
            notes=kernel.extensions.notes,
            configured_servers=kernel.settings.mcp_servers,
            for_small_model=model.mode == "small",
            max_output=self._max_output,
            is_interrupted=self.is_interrupted,
            ask_operator=watcher.ask and partial(self._wait_for, watcher.ask),
            ask_question=watcher.answer and partial(self._wait_for, watcher.answer),
            on_output=partial(_tell, watcher.on_output),
            on_status=partial(_tell, watcher.on_status),
            changes=RunChanges(run, folder, private),
            skill_folders=tuple(real(file.parent) for file in shown),
        )
        self.workspace.output_folder.mkdir(parents=True, exist_ok=True)
        self.fingerprints = Fingerprints(run.root, private)
        self.steps = self.stored_steps(run.id)
        self._clocked_at, self._polled_at, self._stop_wanted = kernel.clock(), 0.0, False

    def tools(self) -> dict[str, Tool]:
        return available_tools(self.workspace, self._kernel.extensions.tool_sources)

    def learned_checks(self) -> list[RunCheck]:
        found: list[RunCheck] = []
        for source in self._kernel.extensions.check_sources if self.switches.advice else ():
            with skip_on_error("A source of checks"):
                found += source.checks(self.run.model_copy(deep=True))
        return found

    def effects(self) -> "Effects":
        return self._kernel.auditor.effects

    def session_runs(self, limit: int = -1) -> list[Run]:
        """Returns the latest runs of this run's conversation, oldest first."""
        with self._ledger.read() as tx:
            return Store(tx).find(session=self.run.session, limit=limit)[::-1]

    def stored_steps(self, run_id: int) -> list[Step]:
        with self._ledger.read() as tx:
            return Store(tx).steps(run_id)

    def new_step(self, kind: str, **fields: Any) -> Step:
        return Step(at=self._kernel.clock(), kind=kind, motive=one_line(self.run.goal, 200), **fields)

    def save(self, *steps: Step) -> None:
        """Stores the run and these steps in one transaction, and then tells the watcher."""
        self._count_time()
        with self._ledger.write() as tx:
            store = Store(tx)
            for step in steps:
                if not step.number:
                    self.steps.append(step)
                store.save_step(self.run.id, step)
            store.save(self.run)
        for step in steps:
            if step.state != "queued":
                with skip_on_error("A watcher"):
                    self.watcher.on_step(step)

    def save_checks(self) -> None:
        """Copies the checks and their outcomes to the run's hypothesis, and stores the run."""
        with self._ledger.write() as tx:
            # A question gets its hypothesis only if it turns into work.
            if not self.run.hypothesis and (self.run.changed or any(not c.is_guard for c in self.run.checks)):
                run_hypothesis.open_hypothesis(tx, self.run)
            run_hypothesis.mirror_checks(tx, self._kernel.auditor, self.run)
        self.save()

    def fit_output(self, text: str, step: Step) -> str:
        """Returns a result as the model sees it. A long one is saved to a file, and only its two ends are shown."""
        if len(text) <= (room := self._max_output()):
            return text
        path = self.workspace.output_folder / f"step-{step.number}.txt"
        path.write_text(text, encoding="utf-8")
        # A command says how it ended at its end, so that gets the larger share.
        head, tail = text[: room // 3], text[-room // 2 :]
        return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out. All of it is in {path}]\n{tail}"

    def whole_output(self, run_id: int, step: Step) -> str:
        path = self._kernel.runs_folder / str(run_id) / OUTPUT_FOLDER / f"step-{step.number}.txt"
        return path.read_text(encoding="utf-8") if path.exists() else step.result

    def _max_output(self) -> int:
        """Allows a result about a tenth of the prompt, or a little more for a small model."""
        return max(800, min(_MOST_OUTPUT_CHARACTERS, self.context_tokens * 4 // 10))

    def check_limits(self) -> None:
        """Raises RunEnded if the run was asked to stop or has spent one of its budgets."""
        self._polled_at = 0
        if ended := self.interruption():
            raise ended
        spent, earlier, budget = self.run.spent, self.run.spent_earlier, self.run.budget
        if spent.steps - earlier.steps >= budget.steps:
            raise RunEnded(Exit.STEP_BUDGET, f"The step budget ({budget.steps:,}) is spent.")
        if spent.tokens - earlier.tokens >= budget.tokens:
            raise RunEnded(Exit.TOKEN_BUDGET, f"The token budget ({budget.tokens:,}) is spent.")
        if spent.cost - earlier.cost >= budget.cost:
            raise RunEnded(Exit.COST_BUDGET, f"The cost budget (${budget.cost:g}) is spent.")

    def is_interrupted(self) -> bool:
        return self.interruption() is not None

    def interruption(self) -> RunEnded | None:
        """Returns why the run must end even in the middle of a step, if it must. Slow work may poll this."""
        if time.monotonic() - self._polled_at >= _STOP_POLL_SECONDS:
            with self._ledger.read() as tx:
                self._stop_wanted, self._polled_at = Store(tx).stop_wanted(self.run.id), time.monotonic()
        if self._stop_wanted:
            return RunEnded(Exit.STOPPED, "It was asked to stop.")
        self._count_time()
        if self.run.spent.seconds - self.run.spent_earlier.seconds >= self.run.budget.minutes * 60:
            return RunEnded(Exit.TIME_BUDGET, f"The time budget ({self.run.budget.minutes:g} min) is spent.")
        return None

    def _count_time(self) -> None:
        now = self._kernel.clock()
        self.run.spent.seconds += max(0.0, (now - self._clocked_at).total_seconds())
        self._clocked_at = now

    def _wait_for(self, ask: Callable[[Asked], Answer], asked: Asked) -> Answer:
        """Asks through the watcher. The wait does not count against the time budget."""
        self._count_time()
        try:
            answer = ask(asked)
        finally:
            self._clocked_at = self._kernel.clock()
        self.check_limits()
        return answer


def _tell(listener: Callable[[str], None], text: str) -> None:
    with skip_on_error("A watcher"):
        listener(text)


def _is_open(folder: Path, private: PrivatePaths, workspace: Path) -> bool:
    holds_private = any(path.is_relative_to(folder) for path in (*private.sealed, *private.gateway))
    return not (holds_private or private.hides(folder, workspace))
