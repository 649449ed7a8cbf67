"""Asks git about the history of a repository's files, without running the repository's filters or hooks."""

import contextlib
import hashlib
import time
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.command import GitError, git
from leadline.kernel.context.formats.facts import version_of
from leadline.kernel.context.formats.rows import parse_row
from leadline.kernel.context.tree import ContextTree

Memo = Callable[[str, str, Callable[[], Any]], Any]
"""A cache of JSON values. It takes a name, the commit that the value holds for, and a function that computes it."""


class GitHistory:
    """A repository's history. All calls share one time limit, after which they raise GitError."""

    def __init__(self, tree: ContextTree, seconds: float, memo: Memo | None = None) -> None:
        self._tree, self._deadline = tree, time.monotonic() + seconds
        self._memo: Memo = memo or (lambda name, head, work: work())

    def _git(self, *arguments: str, stdin: str = "") -> str:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise GitError("git took too long")
        return git(self._tree.root, *arguments, stdin=stdin, timeout=left, env={"GIT_LITERAL_PATHSPECS": "1"})

    @cached_property
    def head(self) -> str | None:
        if not any((folder / ".git").exists() for folder in (self._tree.root, *self._tree.root.parents)):
            return None
        try:
            return self._git("rev-parse", "--verify", "--quiet", "HEAD").strip()
        except GitError:
            return None

    def blobs(self, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Returns the content ID of each (commit, path) that is a file."""
        if not wanted:
            return {}
        question = "".join(f"{commit}:./{path}\n" for commit, path in wanted)
        answers = self._git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=question).split("\n")
        return {pair: line[5:] for pair, line in zip(wanted, answers, strict=False) if line.startswith("blob ")}

    def row_origins(self, file: str) -> dict[str, tuple[str, int]]:
        """Maps each version of a fact in the committed file to the commit that added it, and that commit's time."""
        origins: dict[str, tuple[str, int]] = self._memo(file, self.head or "", lambda: self._blame(file))
        return origins

    def _blame(self, file: str) -> dict[str, tuple[str, int]]:
        origins, times, commit, starts_entry = {}, {}, "", True
        blame = self._git("blame", "--porcelain", "--no-textconv", "-w", "-M", "HEAD", "--", file)
        for line in blame.split("\n"):
            if starts_entry:
                commit, starts_entry = line.partition(" ")[0], False
            elif line.startswith("author-time "):
                times[commit] = int(line.split()[1])
            elif line.startswith("\t"):
                starts_entry = True
                with contextlib.suppress(LeadlineError):
                    origins[version_of(parse_row(line.strip().lstrip("\ufeff")))] = commit, times[commit]
        return origins

    def last_modified(self, path: str) -> int:
        """Returns when a commit last changed the file, in seconds since the epoch, or 0 if one only added it."""
        log = ("log", "-1", "--no-show-signature", "--no-renames", "--diff-filter=M", "--format=%at", "HEAD", "--")
        return int(self._memo(f"modified {path}", self.head or "", lambda: self._git(*log, path).strip() or 0))

    def differs(self, path: str, blob: str) -> bool:
        """Tells whether the file on disk differs from the blob in more than its line ends."""
        if (raw := self._tree.read_bytes(path)) is None or (self._tree.root / path).is_symlink():
            return False
        unix, algorithm = raw.replace(b"\r\n", b"\n"), "sha1" if len(blob) == 40 else "sha256"
        for content in (raw, unix, unix.replace(b"\n", b"\r\n")):
            if hashlib.new(algorithm, b"blob %d\0" % len(content) + content).hexdigest() == blob:
                return False
        # A file that git converts, as LFS does, never equals what is stored.
        attributes = self._git("check-attr", "filter", "ident", "working-tree-encoding", "--", path)
        return all(line.endswith((": unspecified", ": unset")) for line in attributes.splitlines())
