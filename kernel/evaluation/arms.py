"""Runs one arm of a trial, in a home and a workspace of its own."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.auditor.ledger.database import Ledger
from leadline.bridges.base.document import Document
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import write_atomically
from leadline.kernel.acceptance.criteria import MAX_CHECKS
from leadline.kernel.evaluation.cases import TransferCase
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.extension import Remembering
from leadline.kernel.experience.learning.summaries import summarise_failures
from leadline.kernel.experience.run_stories import story_of
from leadline.kernel.experience.store.store import ExperienceStore
from leadline.kernel.runs import operations
from leadline.kernel.state.extensions import Extensions, Switches
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit, Run, Step

TRAIN, TEST, NO_KERNEL, FRESH, NOTES = "train", "kernel-test", "no-kernel", "kernel-fresh", "notes-file"
ARMS = (TRAIN, TEST, NO_KERNEL, FRESH, NOTES)
NOTES_FILE = "NOTES.md"


class ArmResult(Document):
    passed: bool
    """The case's own grading of the files passed, whatever the run reported."""
    exit: str
    steps: int
    tokens: int
    seconds: float
    markers_recalled: list[str]
    markers_used: list[str]
    caught_by_learned_check: bool = False


@dataclass(frozen=True)
class _PlainNotes:
    """The control: all that was noted goes into the prompt, with no ranking and no weights."""

    path: Path

    def advise(self, run: Run, token_budget: int) -> str:
        return self.path.read_text(encoding="utf-8")

    def write(self, run: Run, steps: Sequence[Step], ledger: Ledger) -> None:
        story = story_of(ledger, run, steps)
        lines = [f"Task: {run.goal}", *(f"Problem: {failure.observed}" for failure in story.failures[-1:])]
        lines += [f"Did: {call}" for call in story.steps[-4:]]
        write_atomically(self.path, "\n".join(["Notes from an earlier task:", *lines, f"Outcome: {run.status}"]))


def run_arm(
    kernel: Kernel, remembering: Remembering, agent: str, case: TransferCase, arm: str, home: Path, later: timedelta
) -> ArmResult:
    """Runs the arm's task and grades it. `home` holds what training left, or nothing."""
    task, home = case.train if arm == TRAIN else case.test, home.resolve()
    home.mkdir(parents=True, exist_ok=True)
    environment = replace(kernel.auditor.environment, clock=lambda: kernel.clock() + later)
    ledger = Ledger(home / "ledger.db", environment.clock)
    experience = Experience(ExperienceStore(home / "body", agent, environment.clock), ledger)
    # Each arm has a folder of its own, which stands for the same repository on another day.
    memory = replace(remembering, of=lambda _: experience, repository_of=lambda _: case.name)
    notes = _PlainNotes(home / NOTES_FILE)
    own = replace(
        kernel,
        auditor=replace(kernel.auditor, home=home, ledger=ledger, environment=environment, routes=()),
        extensions=Extensions(notes=memory, advisers=[notes if arm == NOTES else memory], check_sources=[memory]),
        switches=Switches(False, False, False, False) if arm == NO_KERNEL else Switches(),
    )
    try:
        if later:
            summarise_failures(experience.store)
        with tempfile.TemporaryDirectory(prefix="leadline-eval-", ignore_cleanup_errors=True) as folder:
            task.write_files(Path(folder))
            checks = read_evidence_list(task.checks, "checks", MAX_CHECKS)
            run = operations.start(own, task.goal, Path(folder), agent=agent, checks=checks).execute()
            passed = task.is_done(Path(folder))
        if run.exit in (Exit.MODEL_ERROR, Exit.CRASHED, Exit.STOPPED):
            raise LeadlineError(f"The {arm} arm of {case.name} has no result. {run.reason} Run it again to go on.")
        steps = operations.steps(own, run.id)
        if arm == TRAIN:
            notes.write(run, steps, ledger)
            memory.observe(run, steps)
    finally:
        ledger.close()
    advice = " ".join(each.text for each in run.advice)
    calls = json.dumps([step.arguments for step in steps], ensure_ascii=False)
    return ArmResult(
        passed=passed,
        exit=str(run.exit),
        steps=run.spent.steps,
        tokens=run.spent.tokens,
        seconds=round(run.spent.seconds, 1),
        markers_recalled=[marker for marker in case.markers if marker in advice],
        markers_used=[marker for marker in case.markers if marker in calls],
        caught_by_learned_check=any(check.caught for check in run.checks if check.learned_as),
    )
