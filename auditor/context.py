"""What every operation of the auditor works with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.hypothesis import Hypothesis
from leadline.auditor.ledger.database import Ledger, Transaction
from leadline.auditor.settings import Settings
from leadline.bridges.errors import NotFoundError
from leadline.bridges.text import one_line


@dataclass(frozen=True)
class Auditor:
    home: Path
    ledger: Ledger
    settings: Settings
    environment: Environment
    routes: tuple[str, ...] = ()
    """Where messages for the operator go. With none, incidents wait until there is one."""
    agents: Mapping[str, Path] = field(default_factory=dict)
    """Where each agent works, the default one first."""

    @property
    def workspaces(self) -> list[Path]:
        return list(self.agents.values())

    def agent_at(self, folder: Path) -> str:
        owners = [name for name, workspace in self.agents.items() if folder.is_relative_to(workspace.resolve())]
        return next(iter(owners or self.agents), "main")


def find_hypothesis(tx: Transaction, name: str) -> Hypothesis:
    name = name.strip()
    if found := tx.hypotheses.get(name) or tx.hypotheses.get(tx.hypotheses.id_like(name) or name):
        return found
    close = get_close_matches(name[:100], tx.hypotheses.ids()[:2000], 3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    raise NotFoundError(f'Hypothesis "{one_line(name, 80)}" was not found.{hint}')
