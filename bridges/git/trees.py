"""Reads the files of a commit or of the working tree, without running the repository's filters."""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from leadline.bridges.base.files import decode
from leadline.bridges.git.command import GitError, git, git_bytes
from leadline.bridges.git.repository import Repository

LARGEST_FILE = 1024 * 1024


class Tree(Protocol):
    files: dict[str, str]
    """Paths from the top of the repository, each with a name that changes when its content does."""

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        """Returns the text of those files that exist and are no larger than `LARGEST_FILE`."""


def top_of(repository: Repository) -> Path:
    """Returns the top of the working tree, spelled as the repository's folder is where links allow."""
    climb = [".."] * repository.prefix.count("/")
    spelled, real = (
        Path(os.path.normpath(f.joinpath(*climb))) for f in (repository.folder, repository.folder.resolve())
    )
    return spelled if spelled.resolve() == real else real


class CommitTree:
    def __init__(self, repository: Repository, commit: str) -> None:
        self._folder = repository.folder
        self.files: dict[str, str] = {}
        self.submodules: dict[str, str] = {}
        self.links: list[str] = []
        self._sizes: dict[str, int] = {}
        for entry in repository.git("ls-tree", "-r", "-z", "--long", "--full-tree", commit).split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            mode, kind, name, size = facts.split()
            if kind == "commit":
                self.submodules[path] = name
            elif mode == "120000":
                self.links.append(path)
            elif size.isdigit():
                self.files[path], self._sizes[path] = name, int(size)
            else:
                raise GitError(f"this clone lacks some files of {commit[:7]}")

    @property
    def size(self) -> int:
        return sum(self._sizes.values())

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        wanted = [path for path in paths if path in self.files and self._sizes[path] <= LARGEST_FILE]
        stream = git_bytes(self._folder, "cat-file", "--batch", stdin="".join(f"{self.files[p]}\n" for p in wanted))
        texts, position = {}, 0
        for path in wanted:
            start = stream.index(b"\n", position) + 1
            position = start + self._sizes[path] + 1
            texts[path] = decode(stream[start : position - 1])
        return texts


class WorkingTree:
    """Tracked files and new ones that are not ignored. Only those that end in one of `suffixes` are hashed."""

    def __init__(self, repository: Repository, suffixes: tuple[str, ...]) -> None:
        self._top = top_of(repository).resolve()
        self.files: dict[str, str] = {}
        for path in git(self._top, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]:
            if (content := self._content(path) if path.endswith(suffixes) else None) is not None:
                blob = b"blob %d\0%b" % (len(content), content)
                self.files[path] = hashlib.new(repository.object_format, blob).hexdigest()
            elif os.path.lexists(self._top / path):
                self.files[path] = ""

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        contents = ((path, self._content(path)) for path in paths if path in self.files)
        return {path: decode(content) for path, content in contents if content is not None}

    def _content(self, path: str) -> bytes | None:
        file = self._top / path
        try:
            status = file.lstat()
            # A link, in the name or above it, could lead to a private file.
            readable = stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE and file.resolve() == file
            return file.read_bytes() if readable else None
        except OSError:
            return None
