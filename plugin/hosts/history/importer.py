"""The interface of an importer, which finds and reads one host's stored history."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from leadline.auditor.claims.effects.table import Table
from leadline.auditor.scan.past import PastConversation, PastJobRun
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.foreign_database import ForeignDatabase


@dataclass
class HistoryFile:
    conversations: list[PastConversation] = field(default_factory=list)
    job_runs: list[PastJobRun] = field(default_factory=list)


class Importer:
    """A method returns None for what is not its host's, and raises LeadlineError for what it is too old to read."""

    host: str
    title: str

    def usual_folders(self) -> list[Path]:
        raise NotImplementedError

    def files_in(self, folder: Path) -> list[Path] | None:
        """Returns the files that may hold history, if this is the host's state folder. No other file is opened."""
        raise NotImplementedError

    def of_record(self, path: Path, record: Json) -> HistoryFile | None:
        """Tells a JSON Lines file by one of its first records."""
        return None

    def is_bookkeeping(self, record: Json) -> bool:
        """Tells a record that the host writes beside a conversation. A file of nothing else is empty, not unknown."""
        return False

    def of_database(self, database: ForeignDatabase) -> HistoryFile | None:
        return None

    def tables(self) -> list[Table]:
        """Returns the host's rows for the table of effects."""
        raise NotImplementedError


def named_folder(variable: str, *otherwise: str) -> list[Path]:
    named = os.environ.get(variable, "").strip()
    return [Path(name).expanduser().absolute() for name in ([named] if named else otherwise)]


def files_under(folder: Path) -> list[Path]:
    """Returns the JSON Lines files at any depth. A folder directly inside may be a link, as a moved project is."""
    return [*folder.glob("*.jsonl*"), *(path for inner in folder.glob("*/") for path in inner.rglob("*.jsonl*"))]


def refuse_newer(what: str, version: object, newest: int) -> None:
    if isinstance(version, int) and version > newest:
        raise LeadlineError(
            f"{what} is version {version}, newer than the {newest} that Leadline knows; upgrade Leadline"
        )
