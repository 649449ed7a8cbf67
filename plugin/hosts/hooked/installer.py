"""Installs Leadline into a hooked host, and takes it out again. A host only says what goes into which file."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from pathlib import Path

from leadline.bridges.base.backups import backups_of, replace_keeping_backup
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import MAX_JSON_BYTES, write_atomically
from leadline.bridges.base.private_paths import real
from leadline.plugin.hosts.history.importer import Importer


@dataclass(frozen=True)
class Addition:
    """Something of Leadline's in a host's file. Both functions return a text that needs no change as it is."""

    path: Path
    what: str
    put_in: Callable[[str], str]
    take_out: Callable[[str], str]
    is_whole_file: bool = False

    def edited(self, text: str, *, undo: bool) -> str:
        bare = text.removeprefix("\ufeff")
        try:
            return text.removesuffix(bare) + (self.take_out if undo else self.put_in)(bare)
        except LeadlineError as error:
            raise LeadlineError(f"{self.path} cannot be used: {str(error).rstrip('.')}. Correct it first.") from None

    def is_there(self) -> bool:
        text = read_setting(self.path) or ""
        return self.edited(text, undo=True) != text


@dataclass(frozen=True)
class HostProblem:
    detail: str
    fix: str
    is_partial: bool = False
    """The hook still runs elsewhere."""


@dataclass
class HostPlan:
    additions: Sequence[Addition]
    undo: bool
    steps: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.steps = [step for _, _, _, steps in self._edits() for step in steps]

    def apply(self, now: datetime) -> list[Path]:
        """Returns the backups. The files are read again, since a running host may have written them meanwhile."""
        backups = []
        try:
            for first, before, after, _ in list(self._edits()):
                path = real(first.path)  # A link into someone's dotfiles stays a link.
                if after is None:
                    path.unlink()
                elif before is None or first.is_whole_file:
                    write_atomically(path, after)
                else:
                    backups.append(replace_keeping_backup(path, before, after, now))
        except OSError as error:
            raise LeadlineError(f"Cannot write {error.filename}: {error.strerror}.") from None
        return backups

    def _edits(self) -> Iterator[tuple[Addition, str | None, str | None, list[str]]]:
        """Yields each file that changes, with its text before and after. None is no file."""
        for path, group in groupby(self.additions, key=lambda addition: addition.path):
            additions, before = list(group), read_setting(path)
            text, steps = before or "", []
            for addition in additions:
                if (edited := addition.edited(text, undo=self.undo)) != text:
                    steps.append(f"{path}: {'remove' if self.undo else 'put in'} {addition.what}")
                text = edited
            if steps:
                yield additions[0], before, _as_it_was(additions, before or "", text) if self.undo else text, steps


def _as_it_was(additions: list[Addition], current: str, stripped: str) -> str | None:
    """Returns the very text from before the set-up if nothing else has changed since, and else the stripped one."""

    def edited(text: str, *, undo: bool) -> str:
        for addition in additions:
            text = addition.edited(text, undo=undo)
        return text

    for backup in backups_of(real(additions[0].path))[:10]:
        with suppress(LeadlineError):
            if edited(text := read_setting(backup) or "", undo=False) == current and edited(text, undo=True) == text:
                return text
    return None if not stripped or edited("", undo=False) == current else stripped


def read_setting(path: Path) -> str | None:
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise LeadlineError(f"{path} is larger than the limit of {MAX_JSON_BYTES // 2**20} MiB.")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise LeadlineError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise LeadlineError(f"{path} is not UTF-8. Save it as that, and try again.") from None


class Installer:
    importer: Importer
    afterwards: str
    """What the user does once the files are written."""

    @property
    def folder(self) -> Path:
        return self.importer.usual_folders()[0]

    def command(self, verb: str, home: Path) -> list[str]:
        # The flags keep the agent's project and its PYTHONPATH from supplying Leadline's modules.
        return [sys.executable, "-E", "-P", "-m", "leadline.plugin.cli", verb, self.importer.host, "--home", str(home)]

    def additions(self, home: Path) -> list[Addition]:
        raise NotImplementedError

    def installed_command(self) -> list[str] | None:
        """Returns the hook's command as the host has it."""
        raise NotImplementedError

    def problems(self, *, has_run: bool) -> Iterator[HostProblem]:
        """Yields what in the host's settings keeps the hook from running. `has_run` says if it did since the set-up."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        return []

    def clear_away(self) -> None:
        """Removes what the host itself made of Leadline's files, once those are gone."""
