"""Runs every arm of every trial, and saves each as it ends, so that an evaluation can be stopped and resumed."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from leadline.bridges.base.document import Document
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import read_json, write_json
from leadline.kernel.evaluation.arms import ARMS, FRESH, NOTES, NOTES_FILE, TEST, TRAIN, ArmResult, run_arm
from leadline.kernel.evaluation.cases import TransferCase
from leadline.kernel.experience.extension import Remembering
from leadline.kernel.state.kernel import Kernel

FORMAT_VERSION = 1


class Results(Document):
    version: int = FORMAT_VERSION
    model: str
    trials: dict[str, dict[str, ArmResult]] = Field(default_factory=dict)
    """By case, and then by arm."""


def arm_name(arm: str, hours: float) -> str:
    return f"{arm}+{hours:g}h" if hours else arm


@dataclass(frozen=True)
class Evaluation:
    kernel: Kernel
    remembering: Remembering
    agent: str
    """The agent whose model is used. Its experience is neither read nor changed."""
    cases: Sequence[TransferCase]
    retest_hours: Sequence[float] = ()

    def run(self, progress: Callable[[int, int], None], *, afresh: bool = False) -> Results:
        model = self.kernel.model_for(self.agent)
        settings = self.kernel.settings.to_json(), self.remembering.settings.to_json()
        terms = [model.name, model.mode, self.agent, *settings, [case.to_json() for case in self.cases]]
        folder = self.kernel.auditor.home / "evaluations" / _digest(terms)
        folder.parent.mkdir(exist_ok=True)
        try:
            with FileLock(folder.with_suffix(".lock"), timeout=0):
                if afresh:
                    shutil.rmtree(folder, ignore_errors=True)
                return self._complete(_load_results(folder, model.name), folder, progress)
        except Timeout:
            raise LeadlineError("This evaluation is going on in another process.") from None

    def _complete(self, results: Results, folder: Path, progress: Callable[[int, int], None]) -> Results:
        rounds = [(arm, 0.0) for arm in ARMS] + [(arm, hours) for hours in self.retest_hours for arm in (TEST, FRESH)]
        jobs = [(case, arm, hours) for case in self.cases for arm, hours in rounds]
        for done, (case, arm, hours) in enumerate(jobs):
            progress(done, len(jobs))
            if arm_name(arm, hours) not in (trial := results.trials.setdefault(case.name, {})):
                home = _prepare_home(arm, folder / f"trained-{case.name}", folder / "testing")
                later = timedelta(hours=hours)
                trial[arm_name(arm, hours)] = run_arm(self.kernel, self.remembering, self.agent, case, arm, home, later)
                write_json(folder / "results.json", results.to_json())
        shutil.rmtree(folder / "testing", ignore_errors=True)
        return results


def _prepare_home(arm: str, trained: Path, testing: Path) -> Path:
    """Prepares an arm's home. A test works on a copy, so that no test learns from another."""
    home = trained if arm == TRAIN else testing
    shutil.rmtree(home, ignore_errors=True)
    if arm == TEST:
        shutil.copytree(trained, home)
    elif arm == NOTES:
        home.mkdir()
        shutil.copy(trained / NOTES_FILE, home)
    return home


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _load_results(folder: Path, model: str) -> Results:
    if not (path := folder / "results.json").exists():
        return Results(model=model)
    try:
        if (results := Results.model_validate(read_json(path))).version <= FORMAT_VERSION:
            return results
    except (ValidationError, LeadlineError):
        pass
    raise LeadlineError(f"{path} is damaged, or from a newer Leadline. --afresh starts again without it.")
