"""The `Auditor`: the ledger, settings and environment that every operation of the auditor takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.auditor.checks.base import Environment
from leadline.auditor.ledger.database import Ledger, Transaction
from leadline.auditor.records.circles import Sight
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.settings import Settings
from leadline.bridges.base.errors import NotFoundError
from leadline.bridges.base.text import one_line

if TYPE_CHECKING:
    from leadline.auditor.checks.scripts import ProjectFolder
    from leadline.auditor.claims.effects.table import Effects, Table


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
    host_tables: Callable[[], Sequence["Table"]] = tuple
    """The hosts' rows for the table of effects, read when the first reply needs them."""
    alert_sight: Sight = None
    """What the chat that gets the alerts may be shown."""

    def seen_with(self, sight: Sight) -> "Auditor":
        """Returns a copy whose reads find only the records of these circles."""
        return self if sight is None else replace(self, ledger=self.ledger.seen_with(sight))

    @property
    def effects(self) -> "Effects":
        """Follows the settings, since the operator can declare an effect while the service runs."""
        return _effects(tuple(self.settings.gate.effects.items()), self.host_tables)

    def why_it_acts(self, command: str, project: "ProjectFolder") -> str | None:
        from leadline.auditor.claims.effects.acting import why_it_acts

        return why_it_acts(self.effects, command, project)

    @property
    def workspaces(self) -> list[Path]:
        return list(self.agents.values())

    def agent_at(self, folder: Path) -> str:
        owners = [name for name, workspace in self.agents.items() if folder.is_relative_to(workspace.resolve())]
        return next(iter(owners or self.agents), "main")


@lru_cache(maxsize=8)
def _effects(declared: tuple[tuple[str, str], ...], host_tables: Callable[[], Sequence["Table"]]) -> "Effects":
    from leadline.auditor.claims.effects.table import Effects

    return Effects(dict(declared), host_tables())


def find_hypothesis(tx: Transaction, name: str) -> Hypothesis:
    name = name.strip()
    if found := tx.hypotheses.get_any_case(name):
        return found
    close = get_close_matches(name[:100], tx.hypotheses.ids()[:2000], 3)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    raise NotFoundError(f'Hypothesis "{one_line(name, 80)}" was not found.{hint}')
