"""One agent's folder in the store's git repository. Users know the store as the "body", and each commit as a "step"."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from leadline.bridges.base.clock import Clock, system_clock
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.files import read_json, write_json
from leadline.bridges.base.text import one_line, safe_line
from leadline.bridges.git.history import FolderHistory
from leadline.kernel.experience.records import KINDS, ExperienceRecord
from leadline.kernel.experience.store.record_file import DamagedError, R, RecordFile

FORMAT_VERSION = 1
_LOCK_SECONDS = 60
_LONGEST_FOLDER_NAME = 200
_LINES_IN_A_COMMIT = 50


class StoreChange:
    """A change that is being prepared. Nothing is written unless all of it succeeds."""

    def __init__(self, folder: Path, now: datetime) -> None:
        self.now, self.folder = now, folder
        self._files: dict[type[ExperienceRecord], RecordFile[Any]] = {}
        self.summary: list[str] = []
        self.commit: str | None = None
        """The commit, once the change has been saved."""

    def __getitem__(self, kind: type[R]) -> RecordFile[R]:
        if kind not in self._files:
            self._files[kind] = RecordFile(self.folder, kind)
        return self._files[kind]

    def put(self, record: R, verb: str | None = None) -> R:
        """Adds or replaces a record. `verb` starts its line in the commit message."""
        self[type(record)].put(record)
        if verb:
            self.summary.append(f"{verb} {record.id}: {record.title}")
        return record

    @property
    def changed(self) -> list[RecordFile[Any]]:
        return [file for file in self._files.values() if file.has_changed]


class ExperienceStore:
    def __init__(self, root: Path, agent: str, clock: Clock = system_clock) -> None:
        name = quote(agent, safe="", errors="replace").replace(".", "%2E")
        if not 0 < len(name) <= _LONGEST_FOLDER_NAME:
            raise LeadlineError(f"An agent's name should have 1 to {_LONGEST_FOLDER_NAME} plain characters.")
        self.root, self.agent, self.clock = root, agent, clock
        self.relative_folder = f"agents/{name}"
        self.folder = root / self.relative_folder
        self.history = FolderHistory(root)

    def all(self, kind: type[R]) -> list[R]:
        """Returns the records of one kind, the oldest first. Raises DamagedError, naming the file."""
        self._check_format()
        return list(RecordFile(self.folder, kind))

    def find(self, name: str) -> ExperienceRecord:
        letter, _, rest = name.strip().partition("-")
        for kind in KINDS:
            if kind.letter == letter.upper():
                for record in self.all(kind):
                    if record.id == f"{kind.letter}-{rest.lower()}":
                        return record
        raise NotFoundError(f'"{one_line(name, 40)}" is not in the experience of {self.agent}.')

    def version(self, kind: type[ExperienceRecord]) -> tuple[int, ...]:
        """Returns a value that differs after each write of that kind's file."""
        try:
            status = (self.folder / f"{kind.table}.json").stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size

    @contextmanager
    def change(self) -> Iterator[StoreChange]:
        with self.locked():
            change = StoreChange(self.folder, self.clock())
            yield change
            if change.changed:
                with self.writing():
                    for file in change.changed:
                        file.save()
                    change.commit = self.history.commit(self._message(change.summary), change.now)

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.root.with_suffix(".lock"), timeout=_LOCK_SECONDS):
                self._check_format()
                if self._unfinished.exists():
                    self._roll_back()
                yield
        except Timeout:
            raise LeadlineError(f"Another process has held {self.root} for {_LOCK_SECONDS} s.") from None
        except OSError as error:
            raise LeadlineError(f"Cannot write {error.filename or self.root}: {error.strerror}.") from None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Guards a write of several files, under the lock. A marker file lets the next write undo what a crash left."""
        is_new, was_cut_short = not self.history.exists, self._preparing.exists()
        self._preparing.touch()
        if was_cut_short:
            self.history.remove_locks()
        if is_new or was_cut_short:
            self.history.create()
        if not (self.root / "format.json").exists():
            write_json(self.root / "format.json", {"format": FORMAT_VERSION})
        self.history.commit("Start the body" if is_new else "Keep changes that were made by hand", self.clock())
        self._unfinished.touch()
        self._preparing.unlink()
        try:
            yield
        except BaseException:
            self._roll_back()
            raise
        self._unfinished.unlink()

    @property
    def _preparing(self) -> Path:
        """Marks the time before manual edits are committed, when only git's own state needs repair after a crash."""
        return self.root.with_suffix(".preparing")

    @property
    def _unfinished(self) -> Path:
        return self.root / ".git" / "unfinished-step"

    def _roll_back(self) -> None:
        self.history.discard_changes()
        self._unfinished.unlink()

    def _message(self, summary: list[str]) -> str:
        lines = [safe_line(line, 160) for line in summary[:_LINES_IN_A_COMMIT]] or ["Count a use"]
        more = f" (and {len(summary) - 1} more)" if len(summary) > 1 else ""
        return f"{one_line(lines[0], 90)}{more}\n\n" + "\n".join(lines)

    def _check_format(self) -> None:
        path = self.root / "format.json"
        try:
            marker = read_json(path) if os.path.lexists(path) else {"format": FORMAT_VERSION}
        except LeadlineError:
            marker = None
        found = marker.get("format") if isinstance(marker, dict) else None
        if not isinstance(found, int):
            raise DamagedError(f'{path} should hold {{"format": {FORMAT_VERSION}}}')
        if found > FORMAT_VERSION:
            newer = f"{self.root} has format {found}, from a newer Leadline"
            raise LeadlineError(f"{newer}; this one reads up to {FORMAT_VERSION}. Upgrade it.")


def agents_in(root: Path) -> list[str]:
    return sorted(unquote(folder.name) for folder in root.glob("agents/*") if folder.is_dir())


def agent_of(paths: list[str]) -> str | None:
    """Returns the agent that these paths in the repository belong to."""
    return next((unquote(path.split("/")[1]) for path in paths if path.startswith("agents/")), None)
