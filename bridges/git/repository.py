"""Answers questions about a repository's commits. It reads objects and refs only, never the working tree."""

import contextlib
import io
import re
import subprocess
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from leadline.bridges.git.command import GIT, GitError, environment, git, git_bytes

_HASH = re.compile(r"[0-9a-f]{4,64}")
_NAME = re.compile(r"(?:@|\w[\w./@+#-]{0,200})(?:[~^]\d{0,4}){0,8}")
_LARGEST_COMMIT, _LARGEST_PRELOADED = 16 * 1024 * 1024, 16 * 1024
# One walk of the whole history is cheaper than this many questions about single commits.
_QUESTIONS_BEFORE_FULL_WALK = 8


def is_hash(text: str) -> bool:
    return bool(_HASH.fullmatch(text))


@dataclass(frozen=True)
class Commit:
    hash: str
    tree: str
    parents: tuple[str, ...]
    committed_at: datetime | None
    message: str


class Repository(contextlib.AbstractContextManager["Repository"]):
    """A repository, safe to share between threads. It remembers refs, so open one for each batch of checks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        self._reader: subprocess.Popen[bytes] | None = None
        self._commits: dict[str, Commit] = {}
        self._questions = 0
        self._reachable: set[str] | None = None

    def __exit__(self, *exception: object) -> None:
        self._stop_reader()

    def git(self, *args: str, stdin: str = "") -> str:
        return git(self.folder, *args, stdin=stdin)

    @cached_property
    def _layout(self) -> list[str]:
        return self.git("rev-parse", "--git-common-dir", "--is-shallow-repository", "--show-prefix").split("\n")

    @cached_property
    def git_dir(self) -> Path:
        """The git folder that all worktrees share. Raises NoRepositoryError if the folder is in no repository."""
        return (self.folder / self._layout[0]).resolve()

    @property
    def is_shallow(self) -> bool:
        return self._layout[1] == "true"

    @property
    def prefix(self) -> str:
        """The folder's path from the top of the working tree, with a final slash; empty at the top."""
        return self._layout[2]

    @cached_property
    def object_format(self) -> str:
        return self.git("rev-parse", "--show-object-format").strip()

    def resolve(self, name: str) -> str | None:
        """Returns the one commit that a hash, short hash or ref names. A hash wins over a branch spelled like it."""
        if is_hash(name.lower()) and (matches := self.commits_starting(name.lower())):
            return matches[0] if len(matches) == 1 else None
        if not _NAME.fullmatch(name) or ".." in name:
            return None
        try:
            if is_hash(name.lower()):
                name = self.git("rev-parse", "--symbolic-full-name", name, "--").split()[0]
                if not name.startswith("refs/"):
                    return None
            return self.git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").strip()
        except GitError:
            return None

    def commits_starting(self, prefix: str) -> list[str]:
        whole = len(prefix) == 64 or (len(prefix) == 40 and self.commit(prefix))
        candidates = [prefix] if whole else self.git("rev-parse", f"--disambiguate={prefix}").split()
        return [candidate for candidate in candidates if candidate.startswith(prefix) and self.commit(candidate)]

    def commit(self, full_hash: str) -> Commit | None:
        if full_hash in self._commits:
            return self._commits[full_hash]
        if not is_hash(full_hash) or (body := self._read_commit(full_hash)) is None:
            return None
        return _parse(full_hash, body)

    def preload(self, hashes: Iterable[str]) -> None:
        """Reads these commits and their first parents with a few processes, instead of one exchange each."""
        self._load({name for name in hashes if len(name) in (40, 64) and is_hash(name)})
        self._load({commit.parents[0] for commit in self._commits.values() if commit.parents} - self._commits.keys())

    def _load(self, hashes: set[str]) -> None:
        if not hashes:
            return
        # Sizes first: a hash may name a huge file.
        heads = (line.split() for line in self.git("cat-file", "--batch-check", stdin="\n".join(hashes)).splitlines())
        wanted = [head[0] for head in heads if head[1] == "commit" and int(head[2]) <= _LARGEST_PRELOADED]
        stream = io.BytesIO(git_bytes(self.folder, "cat-file", "--batch", stdin="\n".join(wanted)))
        while len(head := stream.readline().split()) == 3:
            self._commits[head[0].decode()] = _parse(head[0].decode(), stream.read(int(head[2]) + 1)[:-1])

    def _read_commit(self, full_hash: str) -> bytes | None:
        with self._lock:
            try:
                reader = self._reader = self._reader or self._start_reader()
                assert reader.stdin
                assert reader.stdout
                reader.stdin.write(f"{full_hash}\n".encode())
                reader.stdin.flush()
                name, kind, *size = reader.stdout.readline().split()
                if not size:
                    return None
                if int(size[0]) > _LARGEST_COMMIT:
                    self._stop_reader()
                    return None
                body = reader.stdout.read(int(size[0]) + 1)
            except (OSError, ValueError):
                self._stop_reader()
                raise GitError(f"git could not read objects in {self.folder}") from None
            return body[:-1] if kind == b"commit" and name.decode() == full_hash else None

    def _start_reader(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [*GIT, "cat-file", "--batch"],
            cwd=self.folder,
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def _stop_reader(self) -> None:
        # Takes no lock: a thread that hangs in a read holds it, and killing the reader is what frees that thread.
        reader, self._reader = self._reader, None
        if reader:
            with contextlib.suppress(OSError), reader:
                reader.kill()

    @cached_property
    def refs(self) -> dict[str, str]:
        """Branches, remote-tracking branches and tags, by full name."""
        kinds = ("refs/heads", "refs/remotes", "refs/tags")
        listing = self.git("for-each-ref", "--format=%(refname) %(objectname)", *kinds)
        return {name: target for name, _, target in (line.partition(" ") for line in listing.splitlines())}

    @cached_property
    def _tips(self) -> list[str]:
        worktrees = self.git("worktree", "list", "--porcelain").splitlines()
        heads = [line[5:] for line in worktrees if line.startswith("HEAD ") and line[5:].strip("0")]
        return [*self.refs.values(), *heads]

    def is_reachable(self, commit: str) -> bool:
        """Returns whether a branch, a tag or a worktree leads to it. The stash and the reflog do not count."""
        with self._lock:
            self._questions += 1
            if self._reachable is None and self._questions > _QUESTIONS_BEFORE_FULL_WALK and self._tips:
                self._reachable = set(self.git("rev-list", "--stdin", stdin="\n".join(self._tips) + "\n").split())
            return self.leads_to(commit, self._tips) if self._reachable is None else commit in self._reachable

    def leads_to(self, commit: str, tips: list[str]) -> bool:
        """Returns whether any of `tips` is `commit` or descends from it."""
        revisions = "".join(f"^{tip}\n" for tip in tips)
        return commit in tips or not self.git("rev-list", "-1", "--stdin", stdin=f"{commit}\n{revisions}")

    def changed_paths(self, commit: Commit) -> list[str]:
        """Lists the paths that differ from the first parent. A renamed file is listed under both names."""
        sides = (commit.parents[0], commit.hash) if commit.parents else ("--root", commit.hash)
        listing = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", *sides)
        return listing.split("\0")[:-1]

    @cached_property
    def remotes(self) -> dict[str, list[str]]:
        """Each remote's addresses, those for pushing included."""
        found: dict[str, list[str]] = {}
        for line in self.git("remote", "-v").splitlines():
            name, _, rest = line.partition("\t")
            address = rest.rpartition(" (")[0]
            if address and address not in found.setdefault(name, []):
                found[name].append(address)
        return found


def _parse(full_hash: str, body: bytes) -> Commit:
    head, _, message = body.decode(errors="replace").partition("\n\n")
    fields = [line.partition(" ")[::2] for line in head.split("\n")]
    return Commit(
        hash=full_hash,
        tree=fields[0][1],
        parents=tuple(value for key, value in fields if key == "parent"),
        committed_at=next((_moment(value) for key, value in fields if key == "committer"), None),
        message=message,
    )


def _moment(signature: str) -> datetime | None:
    try:
        return datetime.fromtimestamp(int(signature.split()[-2]), UTC)
    except (IndexError, ValueError, OverflowError, OSError):
        return None
