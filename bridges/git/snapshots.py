"""Records a folder's files as git trees, in a store of its own. The folder needs no repository, and none is changed."""

import contextlib
import itertools
import os
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from leadline.bridges.base.file_search import CACHES, INSTALLED
from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.git.command import NO_USER_SETTINGS, GitError, git_bytes
from leadline.bridges.git.repository import Repository
from leadline.bridges.sandbox.scratch import is_environment

MAX_FILES, MAX_BYTES, LARGEST_FILE = 50_000, 1024**3, 16 * 1024 * 1024
_MOST_IN_IGNORED_FOLDER, _LARGEST_IGNORED_FOLDER = 1000, 32 * 1024 * 1024
_SECONDS, _MOST_CLOSED = 120, 500
_AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding !diff\n"


class Blob(NamedTuple):
    mode: str
    hash: str


@dataclass(frozen=True)
class FolderSnapshot:
    tree: str
    ignored: list[str]
    """The files and folders that the folder's own repository ignores."""
    left_out: list[str]
    """What is too large to record: single files, and ignored folders. Installed packages are not even listed."""
    closed: dict[str, int]
    """The modes of some files that others may not read, since a tree keeps only whether a file can be run."""


class FileVersions(NamedTuple):
    before: Blob | None
    after: Blob | None


class Snapshots:
    """Every method may raise GitError or OSError."""

    def __init__(self, store: Path, folder: Path, private: PrivatePaths) -> None:
        self._store, self._folder, self._private = store, folder, private

    def take(self) -> FolderSnapshot:
        if not (self._store / "info/attributes").exists():
            self._create()
        ignored, left_out = self._ignored(), list[str]()
        modes = dict(_within_limits(self._files("", set(ignored), left_out)))
        names, closed = list(modes), ((name, mode) for name, mode in modes.items() if not mode & stat.S_IROTH)
        gone = set(self._git("ls-files", "-z").split("\0")[:-1]).difference(names)
        # A crash may have left it, and only the holder of this store writes here.
        (self._store / "index.lock").unlink(missing_ok=True)
        self._update_index("--force-remove", names=gone)
        self._update_index("--add", "--remove", "--replace", names=names)
        return FolderSnapshot(
            self._git("write-tree").strip(), ignored, left_out, dict(itertools.islice(closed, _MOST_CLOSED))
        )

    def differences(self, before: str, after: str) -> dict[str, FileVersions]:
        fields = self._git("diff-tree", "-r", "-z", "--no-renames", before, after).split("\0")
        found = {}
        for facts, name in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old, new, _ = facts[1:].split()
            found[name] = FileVersions(*(Blob(m, h) if int(m) else None for m, h in ((old_mode, old), (new_mode, new))))
        return found

    def line_counts(self, before: str, after: str) -> dict[str, tuple[int, int]]:
        """Returns the lines added to and removed from each text file."""
        rows = (
            row.split("\t", 2) for row in self._git("diff-tree", "-r", "-z", "--numstat", before, after).split("\0")
        )
        return {row[2]: (int(row[0]), int(row[1])) for row in rows if row[0].isdecimal()}

    def read(self, blob: Blob) -> bytes:
        return os.fsencode(self._git("cat-file", "blob", blob.hash))

    def with_files(self, tree: str, files: Mapping[str, Blob | None]) -> str:
        """Returns a tree like this one, but for these files."""
        with self._spare_index(tree) as index:
            rows = (f"{b.mode} {b.hash}\t{n}\0" if b else f"0 {'0' * len(tree)}\t{n}\0" for n, b in files.items())
            self._git("update-index", "-z", "--index-info", stdin="".join(rows), GIT_INDEX_FILE=index)
            return self._git("write-tree", GIT_INDEX_FILE=index).strip()

    def write_out(self, tree: str, names: list[str], target: Path) -> None:
        """Writes these files of a tree below `target`. It replaces a link that is in the way, and follows none."""
        with self._spare_index(tree) as index:
            places = {"GIT_INDEX_FILE": index, "GIT_WORK_TREE": str(target)}
            self._git("checkout-index", "--force", "-z", "--stdin", stdin="\0".join([*names, ""]), **places)

    @contextlib.contextmanager
    def _spare_index(self, tree: str) -> Iterator[str]:
        index = self._store / f"index-{os.urandom(4).hex()}"
        try:
            self._git("read-tree", tree, GIT_INDEX_FILE=str(index))
            yield str(index)
        finally:
            index.unlink(missing_ok=True)

    def _create(self) -> None:
        """Borrows the objects of the folder's repository, so that what is committed is not stored again."""
        try:
            repository = Repository(self._folder)
            objects, hashing = os.fsencode(repository.git_dir / "objects"), repository.object_format
        except GitError:
            objects, hashing = b"", "sha1"
        self._store.mkdir(parents=True, exist_ok=True)
        options = "--quiet", "--bare", "--template=", f"--object-format={hashing}"
        git_bytes(self._store, "init", *options, env=NO_USER_SETTINGS)
        (self._store / "objects/info/alternates").write_bytes(objects + b"\n")
        (self._store / "info").mkdir(exist_ok=True)
        (self._store / "info/attributes").write_text(_AS_THEY_ARE)

    def _ignored(self) -> list[str]:
        try:
            listing = git_bytes(self._folder, "ls-files", "-z", "-oi", "--directory", "--exclude-standard")
        except GitError:
            return []
        return [name.removesuffix("/") for name in os.fsdecode(listing).split("\0")[:-1]]

    def _files(self, below: str, ignored: set[str], left_out: list[str]) -> Iterator[tuple[str, os.stat_result]]:
        with contextlib.suppress(OSError), os.scandir(self._folder / below) as entries:
            for entry in list(entries):
                name = below + entry.name
                if entry.name in CACHES or entry.name == ".git" or self._is_private(entry):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield from self._files_in_folder(entry, name, ignored, left_out)
                elif status := _status_if_recordable(entry):
                    yield from [(name, status)] if status.st_size <= LARGEST_FILE else ()
                    left_out += [name] * (status.st_size > LARGEST_FILE)

    def _files_in_folder(
        self, entry: os.DirEntry[str], name: str, ignored: set[str], left_out: list[str]
    ) -> Iterator[tuple[str, os.stat_result]]:
        # Source folders are called `target` too.
        is_source = entry.name == "target" and name not in ignored and not Path(entry.path, "CACHEDIR.TAG").exists()
        if (entry.name in INSTALLED and not is_source) or is_environment(entry.path):
            return
        files = self._files(f"{name}/", ignored, left_out)
        if name in ignored:
            first = list(itertools.islice(files, _MOST_IN_IGNORED_FOLDER + 1))
            size = sum(status.st_size for _, status in first)
            is_large = len(first) > _MOST_IN_IGNORED_FOLDER or size > _LARGEST_IGNORED_FOLDER
            left_out += [name] * is_large
            files = iter(() if is_large else first)
        yield from files

    def _is_private(self, entry: os.DirEntry[str]) -> bool:
        return not entry.is_symlink() and self._private.hides_real(entry.path, self._folder)

    def _update_index(self, *options: str, names: list[str] | set[str]) -> None:
        if names:
            self._git("update-index", *options, "-z", "--stdin", stdin="\0".join([*names, ""]))

    def _git(self, *args: str, stdin: str = "", **env: str) -> str:
        places = {"GIT_DIR": str(self._store), "GIT_WORK_TREE": str(self._folder)} | env
        start = Path(places["GIT_WORK_TREE"])
        start = start if start.is_dir() else self._store
        return os.fsdecode(git_bytes(start, *args, stdin=stdin, timeout=_SECONDS, env=NO_USER_SETTINGS | places))


def _status_if_recordable(entry: os.DirEntry[str]) -> os.stat_result | None:
    with contextlib.suppress(OSError):
        status = entry.stat(follow_symlinks=False)
        if stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and os.access(entry.path, os.R_OK)):
            return status
    return None


def _within_limits(files: Iterator[tuple[str, os.stat_result]]) -> Iterator[tuple[str, int]]:
    total = 0
    for number, (name, status) in enumerate(files, 1):
        if number > MAX_FILES or (total := total + status.st_size) > MAX_BYTES:
            raise GitError(f"the folder holds more than {MAX_FILES:,} files or 1 GiB")
        yield name, stat.S_IMODE(status.st_mode)
