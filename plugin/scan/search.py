"""Finds the history in files and folders. A file's host is told by its content."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from leadline.auditor.scan.past import PastConversation, PastJobRun
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.file_search import INSTALLED
from leadline.bridges.foreign_database import ForeignDatabase, is_database
from leadline.bridges.json_lines import records
from leadline.plugin.hosts.history.importer import HistoryFile, Importer

MAX_FILES, _RECORDS_TRIED = 200_000, 200
_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")


class HistorySource(NamedTuple):
    host: str
    path: Path
    """A host's state folder, or else one file."""


@dataclass
class HistorySearch:
    importers: Sequence[Importer]
    since: datetime | None
    sources: dict[HistorySource, list[PastConversation]] = field(default_factory=dict)
    job_runs: list[PastJobRun] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each path."""
    sessions: set[str] = field(default_factory=set)
    """Every session that was seen, in the period or not."""
    has_older: bool = False
    _seen: set[Path] = field(default_factory=set)

    def usual_folders(self) -> None:
        for importer in self.importers:
            for folder in filter(os.path.isdir, importer.usual_folders()):
                self._folder(folder, [importer], is_state=True)

    def add(self, path: Path) -> None:
        if os.path.isdir(path):  # noqa: PTH112 (False, not an error, if forbidden)
            self._folder(path, self.importers)
        else:
            self._file(path, None)

    def _folder(self, folder: Path, importers: Sequence[Importer], *, is_state: bool = False) -> None:
        try:
            entries = sorted(folder.iterdir())
            for importer in importers:
                if (files := importer.files_in(folder)) is not None:
                    for path in sorted(filter(Path.is_file, files)):
                        self._file(path, folder)
                    return
            for entry in () if is_state else entries:
                if not entry.is_dir():
                    self._loose_file(entry)
                elif entry.name not in INSTALLED and (real := entry.resolve()) not in self._seen:
                    self._seen.add(real)
                    self._folder(entry, importers)
        except OSError as error:
            self.skipped[str(error.filename or folder)] = f"it cannot be read: {error.strerror}"

    def _loose_file(self, path: Path) -> None:
        is_an_index = path.name == "sessions.json" or path.name.endswith((".meta.json", *_BESIDE_A_DATABASE))
        if not is_an_index:
            self._file(path, None)

    def _file(self, path: Path, state: Path | None) -> None:
        if (real := Path(os.path.realpath(path))) in self._seen:
            return
        self._seen.add(real)
        if len(self._seen) > MAX_FILES:
            raise LeadlineError(f"There are more than {MAX_FILES:,} files. Name the folders that hold history.")
        try:
            if not real.is_file():
                raise LeadlineError("it is not an ordinary file")
            for importer, found in self._read(path):
                self._take(HistorySource(importer.host, state or path), found)
        except OSError as error:
            self.skipped[str(path)] = f"it cannot be read: {error.strerror}"
        except LeadlineError as error:
            self.skipped[str(path)] = str(error)
        except (AttributeError, LookupError, TypeError, ValueError):
            self.skipped[str(path)] = "it looks like a host's history, but its layout is not one that Leadline knows"

    def _read(self, path: Path) -> Iterator[tuple[Importer, HistoryFile]]:
        if is_database(path):
            claims = ((importer, importer.of_database(ForeignDatabase(path))) for importer in self.importers)
            if not (claim := next(((importer, found) for importer, found in claims if found), None)):
                raise LeadlineError("it is a database, but of no host that Leadline knows")
            yield claim
        elif self.since and datetime.fromtimestamp(path.stat().st_mtime, UTC) < self.since:
            self.has_older |= ".jsonl" in path.name
        else:
            yield from self._read_lines(path)

    def _read_lines(self, path: Path) -> Iterator[tuple[Importer, HistoryFile]]:
        seen = []
        with closing(records(path)) as lines:
            for _, record in islice(lines, _RECORDS_TRIED):
                for importer in self.importers:
                    if record and (found := importer.of_record(path, record)):
                        yield importer, found
                        return
                seen.append(record and any(importer.is_bookkeeping(record) for importer in self.importers))
        if not seen:
            raise LeadlineError("it is empty")
        if not all(seen):
            is_json = any(one is not None for one in seen)
            raise LeadlineError(
                "it is no history of a host that Leadline knows"
                if is_json
                else "it is not JSON Lines, or is torn from its start"
            )

    def _take(self, source: HistorySource, found: HistoryFile) -> None:
        since = self.since or datetime.min.replace(tzinfo=UTC)
        recent = [one for one in found.conversations if (one.ended or since) >= since]
        self.has_older |= len(recent) < len(found.conversations)
        self.sessions |= {conversation.session for conversation in found.conversations}
        self.sources.setdefault(source, []).extend(recent)
        self.job_runs += [run for run in found.job_runs if run.at >= since]
