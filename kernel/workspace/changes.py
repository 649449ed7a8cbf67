"""Keeps track of the files that a run changes, by any tool, so that they can be shown, tried without and undone."""

import contextlib
import difflib
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import decode
from leadline.bridges.base.private_paths import PrivatePaths, real
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, one_line
from leadline.bridges.git.command import GitError
from leadline.bridges.git.snapshots import Blob, FileVersions, FolderSnapshot, Snapshots
from leadline.kernel.state.records import ChangedFile, Run, RunFiles

MOST_LISTED = 200
_LARGEST_COMPARED = 512 * 1024


class RunChanges:
    def __init__(self, run: Run, folder: Path, private: PrivatePaths) -> None:
        """`folder` is the run's own, in Leadline's home."""
        self._run, self._store = run, folder / "snapshots"
        self.snapshots = Snapshots(self._store, real(run.root), private)
        self._large: dict[str, object] = {}

    def before_call(self, *, others_may_write: bool) -> None:
        """Notes how the files stand. What changed since the last call is not the run's, unless it left a process."""
        with self._unless_too_large():
            now, files = self.snapshots.take(), self._run.files
            self._large = {name: self._stamp(name) for name in (files or now).left_out}
            if not files:
                self._run.files = RunFiles(before=now.tree, after=now.tree, left_out=now.left_out, closed=now.closed)
            elif others_may_write and now.tree != files.after:
                ours = self.snapshots.differences(files.before, files.after)
                changed = self.snapshots.differences(files.after, now.tree)
                theirs = {name: change.after for name, change in changed.items() if name not in ours}
                files.before, files.after = self.snapshots.with_files(files.before, theirs), now.tree
                both = (name for name in changed if name in ours and not _top_among(name, now.ignored))
                files.shared = sorted({*files.shared, *both})[:MOST_LISTED]

    def _stamp(self, name: str) -> object:
        """A large folder counts only by being there, since builds write in theirs all the time."""
        with contextlib.suppress(OSError):
            status = (self._run.root / name).lstat()
            return stat.S_ISDIR(status.st_mode) or (status.st_size, status.st_mtime_ns)
        return None

    def after_call(self) -> None:
        if self._run.files:
            with self._unless_too_large():
                self._record(self._run.files, self.snapshots.take())

    @contextlib.contextmanager
    def _unless_too_large(self) -> Iterator[None]:
        try:
            yield
        except (GitError, OSError) as error:
            self._run.files, self._run.changes_unknown = None, True
            self._run.remark(f"Its changes cannot be listed or undone: {error}.")

    def _record(self, files: RunFiles, now: FolderSnapshot) -> None:
        files.after, files.grown = now.tree, [name for name in now.left_out if name not in files.left_out]
        for name in (name for name, stamp in self._large.items() if stamp and stamp != self._stamp(name)):
            files.lost = sorted({*files.lost, name})
            self._run.remark(f"It moved, removed or rewrote {one_line(name, 80)}, which was too large to record.")
        counts = self.snapshots.line_counts(files.before, files.after)
        changed = [
            ChangedFile(path=name, how=_how(change), lines=counts.get(name))
            for name, change in self.differences().items()
        ]
        changed += [ChangedFile(path=name, how="large") for name in files.grown]
        tops = {file.path: _top_among(file.path, now.ignored) for file in changed}
        kept = [file for file in changed if not tops[file.path]]
        self._run.changed, self._run.changed_count = kept[:MOST_LISTED], len(kept)
        made = (tops[file.path] for file in changed if file.how != "deleted")
        self._run.ignored = list(dict.fromkeys(filter(None, made)))[:MOST_LISTED]

    def differences(self) -> dict[str, FileVersions]:
        """Returns each recorded file that the run changed, by its path from the run's root."""
        if not (files := self._run.files):
            return {}
        found = self.snapshots.differences(files.before, files.after)
        return {name: change for name, change in found.items() if not _top_among(name, files.left_out + files.grown)}

    def diff(self) -> Iterator[str]:
        """Yields the lines of a unified diff, with secrets masked. Files that git ignores are left out."""
        with self._readable():
            for name, change in self.differences().items():
                if not _top_among(name, self._run.ignored):
                    yield from self._diff_of(one_line(name, 400), change)

    def _diff_of(self, name: str, change: FileVersions) -> Iterator[str]:
        yield f"--- a/{name}" if change.before else "--- /dev/null"
        yield f"+++ b/{name}" if change.after else "+++ /dev/null"
        old, new = map(self._lines, change)
        if old is None or new is None:
            yield "(not text, or too large to compare)"
        else:
            hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
            yield from hunks or ["(no line that can be shown differs)"]

    def _lines(self, blob: Blob | None) -> list[str] | None:
        content = self.snapshots.read(blob) if blob else b""
        # The whole file is masked, because a hunk could begin in the middle of a private key.
        is_text = len(content) <= _LARGEST_COMPARED and b"\0" not in content
        return mask(decode(content)).splitlines() if is_text else None

    def undo(self) -> int:
        """Puts the files back as they were, and returns how many. It changes none if that would lose anything."""
        with self._readable():
            files, ours = self._run.files, self.differences()
            if files and files.lost:
                self._refuse(files.lost, "could not be recorded, and may live on only in what the run made")
            if not files or not ours:
                raise LeadlineError(f"Run {self._run.id} changed no file, so there is nothing to undo.")
            if shared := [name for name in files.shared if name in ours]:
                self._refuse(shared, f"changed during run {self._run.id}, and not only by the run")
            return self._move(ours, files.after, files.before, files.closed)

    def redo(self) -> int:
        """Takes an undo back. It rescues what someone saved during a call, which passes for the run's own work."""
        with self._readable():
            files = self._run.files
            assert files
            turned = {name: FileVersions(change.after, change.before) for name, change in self.differences().items()}
            return self._move(turned, files.before, files.after, files.closed)

    def _move(self, changes: dict[str, FileVersions], source: str, target: str, closed: dict[str, int]) -> int:
        """Takes the files from the tree `source`, where each is `after`, to `target`, where it is `before`."""
        since = self.snapshots.differences(source, (now := self.snapshots.take()).tree)
        edited = [name for name in changes if name in since and since[name].after != changes[name].before]
        if edited := [name for name in edited if not _top_among(name, now.ignored) or since[name].after]:
            self._refuse(edited, f"changed after run {self._run.id}")
        if grown := [name for name in changes if _top_among(name, now.left_out)]:
            self._refuse(grown, f"grew too large to record after run {self._run.id}")
        root, written = real(self._run.root), [name for name, change in changes.items() if change.before]
        _remove(root, (name for name, change in changes.items() if not change.before and name not in since))
        self.snapshots.write_out(target, written, root)
        modes = now.closed | closed
        for name in (name for name in written if name in modes and not (root / name).is_symlink()):
            (root / name).chmod(modes[name])
        return len(changes)

    def _refuse(self, names: list[str], why: str) -> NoReturn:
        listed = ", ".join(one_line(name, 80) for name in names[:5])
        raise LeadlineError(f"{counted(len(names), 'file')} {why}, so nothing was undone: {listed}.")

    @contextlib.contextmanager
    def _readable(self) -> Iterator[None]:
        if self._run.changes_unknown or (self._run.files and not self._store.is_dir()):
            raise LeadlineError(f"There is no record of the files of run {self._run.id}: it is too old or too large.")
        try:
            yield
        except (GitError, OSError) as error:
            raise LeadlineError(f"The files of run {self._run.id} cannot be reached: {error}.") from None


def _how(change: FileVersions) -> str:
    return "added" if not change.before else "changed" if change.after else "deleted"


def _top_among(name: str, tops: Iterable[str]) -> str | None:
    return next((top for top in tops if name == top or name.startswith(f"{top}/")), None)


def _remove(root: Path, names: Iterable[str]) -> None:
    """Removes files, and the folders that this leaves empty."""
    for name in names:
        (root / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for folder in Path(name).parents[:-1]:
                (root / folder).rmdir()
