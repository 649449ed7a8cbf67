"""Reads the files of a commit or the working tree, and copies a commit, without the repository's hooks or filters."""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from leadline.bridges.base.files import decode
from leadline.bridges.git.command import NO_USER_SETTINGS, GitError, git, git_bytes
from leadline.bridges.git.repository import Repository

LARGEST_FILE = 1024 * 1024
MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3


class Tree(Protocol):
    files: dict[str, str]
    """Paths from the top of the repository, each with a name that changes when its content does."""

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        """Returns the text of those files that exist and are no larger than `LARGEST_FILE`."""


def top_of(repository: Repository) -> Path:
    """Returns the top of the working tree, spelled as the repository's folder is where links allow."""
    climb = [".."] * repository.prefix.count("/")
    spelled = Path(os.path.normpath(repository.folder.joinpath(*climb)))
    real = Path(os.path.normpath(repository.folder.resolve().joinpath(*climb)))
    return spelled if spelled.resolve() == real else real


def other_worktrees(repository: Repository) -> list[Path]:
    """Returns the real paths of the repository's other working trees that still exist, the main one first."""
    own = top_of(repository).resolve()
    lines = repository.git("worktree", "list", "--porcelain").split("\n")
    tops = (Path(os.path.realpath(line.removeprefix("worktree "))) for line in lines if line.startswith("worktree "))
    return [top for top in tops if top != own and os.path.lexists(top / ".git")]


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


def check_out(repository: Repository, commit: str, target: Path) -> None:
    """Writes `commit` to a new repository at `target`, with those of its submodules that are on this machine."""
    tree, top = CommitTree(repository, commit), top_of(repository).resolve()
    if len(tree.files) > MAX_FILES or tree.size > MAX_BYTES:
        raise GitError(f"{commit[:7]} is too large to copy: the limits are {MAX_FILES:,} files and 2 GiB")
    target.mkdir(parents=True, exist_ok=True)
    git(target, "init", "--quiet", "--template=", f"--object-format={repository.object_format}", env=NO_USER_SETTINGS)
    (target / ".git/objects/info/alternates").write_bytes(os.fsencode(repository.git_dir / "objects") + b"\n")
    if repository.is_shallow:
        (target / ".git/shallow").write_text(repository.git("rev-list", "--max-parents=0", commit))
    # Build tools derive a version from tags.
    tags = (f"{tip} {name}\n" for name, tip in repository.refs.items() if name.startswith("refs/tags/"))
    (target / ".git/packed-refs").write_text("".join(tags))
    git(target, "checkout", "--quiet", "--detach", commit, "--", timeout=300, env=NO_USER_SETTINGS)
    for path in tree.links:
        link = target / path
        if link.is_symlink() and (inside := path_inside(link.readlink(), top)):
            link.unlink()
            link.symlink_to(os.path.relpath(target / inside, link.parent))
    for path, pinned in tree.submodules.items():
        if (top / path / ".git").exists() and (top / path).resolve() == top / path:
            with Repository(top / path) as submodule:
                if submodule.commit(pinned):
                    check_out(submodule, pinned, target / path)


def path_inside(path: Path, top: Path) -> Path | None:
    """Returns where an absolute path leads below the real path `top`, or None if it leads elsewhere."""
    real = Path(os.path.realpath(path))
    return real.relative_to(top) if path.is_absolute() and real.is_relative_to(top) else None


def untracked_paths(repository: Repository, *, only_ignored: bool) -> list[str]:
    """Lists paths from the top of the working tree. A folder that holds nothing tracked is listed once."""
    narrowing = ("--ignored", "--exclude-standard") if only_ignored else ()
    listing = git(top_of(repository), "ls-files", "-z", "--others", "--directory", *narrowing)
    return [path.removesuffix("/") for path in listing.split("\0")[:-1]]
