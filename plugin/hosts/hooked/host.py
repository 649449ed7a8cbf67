"""The interface of a hooked host, and one call of its hook.

With no service each event has its own process, so the gate and the kernel are imported only where they are needed.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.claims.effects.table import Table
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.context.tree import CONTEXT
from leadline.plugin.app.app import App
from leadline.plugin.hosts.history.importer import Importer
from leadline.plugin.hosts.openclaw.effects import skills_table

PROMPT = "UserPromptSubmit"
Planner = Callable[[App, str, str], str]
"""Answers the words after `/planner`, for a reader in a circle."""


@dataclass(frozen=True)
class HookedEvent:
    app: App
    data: Json
    planner: Planner
    is_handed_over: bool = False
    """Another agent started the host, so nothing says who will read its answer."""


def read_event(raw: bytes) -> Json:
    try:
        event = json.loads(raw, strict=False)
    except (ValueError, RecursionError) as error:
        raise LeadlineError(f"The event is not valid JSON: {error}.") from None
    if not isinstance(event, dict):
        raise LeadlineError("The event should be one JSON object.")
    return event


class HookedHost:
    importer: Importer

    @property
    def name(self) -> str:
        return self.importer.host

    @property
    def title(self) -> str:
        """Also the name of its agent. A gateway's agents are named in lower case, so none is taken for this one."""
        return self.importer.title

    def answer(self, event: HookedEvent) -> Json | None:
        """Handles an event, and returns what the host's protocol wants printed."""
        raise NotImplementedError

    def count_fault(self, app: App) -> None:
        from leadline.auditor.gate.gate import Gate
        from leadline.auditor.gate.host import Host

        with suppress(LeadlineError):
            Gate(app.auditor, Host()).on_fault(self.title)

    def auditor(self, app: App) -> Auditor:
        """Returns the auditor with this host's rows of effects, since two hosts may mean two things by one name."""
        return replace(app.auditor, host_tables=_tables_of(self.importer))


@cache
def _tables_of(importer: Importer) -> Callable[[], list[Table]]:
    return cache(lambda: [*importer.tables(), skills_table()])


def project_around(folder: Path) -> Path:
    """Returns the nearest folder that is a repository or has context, since an agent may work in a part of it."""
    inside_home = (one for one in (folder, *folder.parents) if one not in (Path.home(), *Path.home().parents))
    return next(filter(_is_a_project, inside_home), folder)


def _is_a_project(folder: Path) -> bool:
    # Codex's sandbox can leave an empty .git folder behind.
    return (folder / ".git/HEAD").exists() or (folder / ".git").is_file() or (folder / CONTEXT).exists()
