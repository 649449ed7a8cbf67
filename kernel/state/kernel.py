"""What every operation of the kernel works with."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.bridges.base.clock import Clock
from leadline.bridges.models.base import Model
from leadline.kernel.state.extensions import Extensions, Switches
from leadline.kernel.state.masks import Vault
from leadline.kernel.state.settings import KernelSettings


@dataclass(frozen=True)
class Kernel:
    """`dataclasses.replace` gives one with other extensions, switches or models."""

    auditor: Auditor
    settings: KernelSettings
    model_for: Callable[[str], Model]
    """An agent's model. Raises LeadlineError if it has none."""
    extensions: Extensions
    switches: Switches = field(default_factory=Switches)

    @property
    def clock(self) -> Clock:
        return self.auditor.environment.clock

    @cached_property
    def vault(self) -> Vault:
        with self.auditor.ledger.write() as tx:
            tx.meta.set("maskSalt", salt := tx.meta.get("maskSalt") or secrets.token_hex(16))
        return Vault(salt)

    @property
    def runs_folder(self) -> Path:
        return self.auditor.home / "runs"

    @property
    def worktrees_folder(self) -> Path:
        """Beside the home, since the sandbox hides all that is in it."""
        home = self.auditor.home.resolve()
        return home.with_name(f"{home.name}-worktrees")
