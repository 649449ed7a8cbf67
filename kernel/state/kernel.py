"""The `Kernel`: the auditor, settings, models and extensions that every run needs."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.bridges.base.clock import Clock
from leadline.bridges.models.base import Model
from leadline.kernel.state.extensions import Extensions, Switches
from leadline.kernel.state.masks import Masker
from leadline.kernel.state.records import Run
from leadline.kernel.state.settings import KernelSettings


@dataclass(frozen=True)
class Kernel:
    auditor: Auditor
    settings: KernelSettings
    model_for: Callable[[str], Model]
    """Returns an agent's model. Raises LeadlineError if it has none."""
    extensions: Extensions
    switches: Switches = field(default_factory=Switches)

    @property
    def clock(self) -> Clock:
        return self.auditor.environment.clock

    @cached_property
    def masker(self) -> Masker:
        with self.auditor.ledger.write() as tx:
            tx.meta.set("maskSalt", salt := tx.meta.get("maskSalt") or secrets.token_hex(16))
        return Masker(salt)

    @property
    def runs_folder(self) -> Path:
        return self.auditor.home / "runs"

    def folder_of(self, run: Run) -> Path:
        return self.runs_folder / str(run.id)

    @property
    def worktrees_folder(self) -> Path:
        """Returns a folder beside the home, because the sandbox hides everything inside the home."""
        home = self.auditor.home.resolve()
        return home.with_name(f"{home.name}-worktrees")
