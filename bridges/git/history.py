"""Keeps a folder of Leadline's own under git, with one commit for each change, so that any can be read back."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING

from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.text import one_line
from leadline.bridges.git.command import AS_LEADLINE, NO_USER_SETTINGS, SAFE_SETTINGS, SAFE_VARIABLES

if TYPE_CHECKING:
    from git import Git

_LOG_FORMAT = "--format=%H%x1f%at%x1f%s%x1f%b%x1e"


@dataclass(frozen=True)
class Revision:
    id: str
    at: datetime
    subject: str
    details: str


class FolderHistory:
    """A folder's commits. The caller holds a lock around whatever writes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def exists(self) -> bool:
        return (self.folder / ".git" / "HEAD").is_file()

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._git() as git:
            git.init("--initial-branch=main", "--template=")

    def commit(self, message: str, at: datetime) -> str | None:
        """Commits everything as it stands. Returns the commit, or None if nothing has changed."""
        when = f"{int(at.timestamp())} +0000"
        with self._git() as git:
            if not git.add("--all", "--force", "--verbose") and not git.diff("--cached", "--name-only"):
                return None
            git.commit("--quiet", "--message", message, env={"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when})
            return str(git.rev_parse("HEAD"))

    def check(self) -> None:
        with self._git() as git:
            git.fsck("--no-dangling", "--no-progress")

    def remove_locks(self) -> None:
        """Removes the lock files that a killed git process leaves behind."""
        inner = self.folder / ".git"
        for lock in (*inner.glob("*.lock"), *inner.glob("refs/heads/*.lock")):
            lock.unlink(missing_ok=True)

    def discard_changes(self) -> None:
        """Goes back to the last commit, even after a git process was killed."""
        self.remove_locks()
        with self._git() as git:
            git.add("--all", "--force")
            git.reset("--hard", "--quiet")

    def log(self, under: str = ".", limit: int = 20, skip: int = 0) -> list[Revision]:
        """Returns revisions, newest first."""
        if not self.exists:
            return []
        with self._git() as git:
            return _revisions(git.log("--branches", _LOG_FORMAT, f"-{limit}", f"--skip={skip}", "--", under))

    def find(self, prefix: str) -> Revision:
        if self.exists and re.fullmatch(r"[0-9a-fA-F]{4,40}", prefix):
            with self._git() as git:
                if found := _revisions(git.log("-1", _LOG_FORMAT, f"{prefix}^{{commit}}", "--", with_exceptions=False)):
                    return found[0]
        raise NotFoundError(f'"{one_line(prefix, 50)}" is not a step in the history of {self.folder}.')

    def changed(self, revision: str) -> list[str]:
        with self._git() as git:
            names = git.diff_tree("-r", "--root", "--no-commit-id", "--name-only", "-z", revision)
        return [name for name in names.split("\0") if name]

    def diff(self, revision: str) -> str:
        with self._git() as git:
            return str(git.show("--format=", "--no-color", "--no-ext-diff", "--no-textconv", revision))

    def read(self, revision: str, path: str) -> str | None:
        """Returns a file's text, or None if it did not exist. `revision` may end in `^`, even with no parent."""
        with self._git() as git:
            return str(git.cat_file("blob", f"{revision}:{path}", with_exceptions=False)) or None

    def restore(self, revision: str, under: str) -> None:
        """Makes the files under a folder what they were, without committing."""
        with self._git() as git:
            git.restore(f"--source={revision}", "--staged", "--worktree", "--", under)

    def rewrite(self, change: Callable[[str], str], at: datetime) -> int:
        """Passes each version of each file, and each message, through `change`, and drops the old objects.

        Returns how many were changed. The commits from the first of those on get new ids.
        """
        self.commit("Keep changes that were made by hand", at)
        with self._git() as git, tempfile.TemporaryFile() as old, tempfile.TemporaryFile() as new:
            git.fast_export("--all", output_stream=old)
            old.seek(0)
            changed = _change_stream(old, new, change)
            new.seek(0)
            if changed:
                git.fast_import("--force", "--quiet", istream=new)
                git.reset("--hard", "--quiet")
            for leftover in ("ORIG_HEAD", "COMMIT_EDITMSG"):
                (self.folder / ".git" / leftover).unlink(missing_ok=True)
            git.reflog("expire", "--expire=now", "--all")
            git.gc("--prune=now", "--quiet")
        return changed

    @contextmanager
    def _git(self) -> Iterator["Git"]:
        try:
            from git import Git
            from git.exc import CommandError
        except ImportError:
            raise LeadlineError(f"git is needed to keep the history of {self.folder}; install it.") from None
        git, inner = Git(self.folder), self.folder / ".git"
        git.set_persistent_git_options(c=[*SAFE_SETTINGS, "gc.autoDetach=false", "core.fsync=committed"])
        # The caller's git settings (signing, line ends, another repository) must not reach this one.
        git.update_environment(
            GIT_DIR=str(inner),
            GIT_COMMON_DIR=str(inner),
            GIT_WORK_TREE=str(self.folder),
            GIT_INDEX_FILE=str(inner / "index"),
            GIT_OBJECT_DIRECTORY=str(inner / "objects"),
            GIT_CONFIG_COUNT="0",
            GIT_LITERAL_PATHSPECS="1",
            **SAFE_VARIABLES | NO_USER_SETTINGS | AS_LEADLINE,
        )
        try:
            yield git
        except CommandError as error:
            complaint = one_line(str(error.stderr or error).strip().removeprefix("stderr: "), 200)
            raise LeadlineError(f"git failed in {self.folder}: {complaint}") from None


def _change_stream(old: IO[bytes], new: IO[bytes], change: Callable[[str], str]) -> int:
    """Copies the output of `git fast-export`, in which each text follows a line with its length."""
    changed = 0
    for line in iter(old.readline, b""):
        if not line.startswith(b"data "):
            new.write(line)
            continue
        before = old.read(int(line[5:]))
        after = change(before.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        new.write(b"data %d\n%b" % (len(after), after))
        changed += after != before
    return changed


def _revisions(log: str) -> list[Revision]:
    rows = (entry.strip("\n").split("\x1f") for entry in log.split("\x1e") if "\x1f" in entry)
    return [Revision(name, datetime.fromtimestamp(int(at), UTC), subject, body) for name, at, subject, body in rows]
