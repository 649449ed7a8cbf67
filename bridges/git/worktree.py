"""A worktree whose changes go to a branch. No hook, filter or signing program of the repository's is ever run."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from leadline.bridges.git.command import AS_LEADLINE, GitError, NoRepositoryError, git
from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import top_of

_SECONDS = 300


@dataclass
class Worktree:
    path: Path
    branch: str
    repository: Path
    """The git folder that holds the branch."""
    git_dir: Path
    """The worktree's own git folder. It is stored, since whoever works in the tree can point `.git` anywhere."""
    folder: Path
    """The folder in the tree that matches the source folder."""
    tip: str
    """The commit at which Leadline left the branch."""

    @classmethod
    def create(cls, source: Path, path: Path, branch: str, after: "Worktree | None" = None) -> "Worktree":
        """Makes a worktree from HEAD or, with no commit yet or no repository, from the files as they are.

        With `after`, it begins where that worktree of the same source was left.
        """
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            found = Repository(source)
            top, repository, head = top_of(found), found.git_dir, after.tip if after else found.resolve("HEAD")
        except NoRepositoryError:
            source = after.folder if after else source
            top, repository, head = source, path.with_name(f"{path.name}.git"), None
            git(path.parent, "init", "--quiet", "--bare", "--template=", str(repository))
        taken = git(repository, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
        branch = next(name for name in (branch, *(f"{branch}-{n}" for n in range(2, 10_000))) if name not in taken)
        start = head or _commit_tree(repository, _write_tree(repository, top), "The files before the run")
        git(repository, "branch", "--no-track", branch, start)
        # Detached, so that the user can check the branch out, and so that a commit changes nothing in the tree.
        git(repository, "worktree", "add", "--quiet", "--no-checkout", "--detach", str(path), start)
        git_dir = Path(git(path, "rev-parse", "--absolute-git-dir").strip())
        _in_tree(git_dir, path, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
        folder = path / source.resolve().relative_to(top.resolve())
        folder.mkdir(parents=True, exist_ok=True)
        return cls(path, branch, repository, git_dir, folder, start)

    @property
    def has_own_repository(self) -> bool:
        """Returns whether the source folder had no repository, so that one was made beside the worktree."""
        return self.repository == self.path.with_name(f"{self.path.name}.git")

    def commit(self, message: str) -> str | None:
        """Puts everything that is not ignored on the branch. Returns the commit, or None if nothing changed."""
        reference = f"refs/heads/{self.branch}"
        parent = git(self.repository, "rev-parse", "--verify", reference).strip()
        tree = _write_tree(self.git_dir, self.path)
        if tree == git(self.repository, "rev-parse", f"{parent}^{{tree}}").strip():
            return None
        if parent != self.tip:
            raise GitError(f"{self.branch} has been changed by someone else")
        commit = _commit_tree(self.repository, tree, message, "-p", parent)
        # Unlike update-ref, this refuses a branch that someone has checked out.
        git(self.repository, "branch", "--force", "--no-track", self.branch, commit)
        self.tip = commit
        return commit

    def remove(self, but_for: Collection[str] = ()) -> None:
        """Deletes the worktree, except for these paths in it, and keeps its branch."""
        _remove_around(self.path, [self.path / name for name in but_for])
        shutil.rmtree(self.git_dir, ignore_errors=True)


def _remove_around(path: Path, kept: Collection[Path]) -> None:
    with contextlib.suppress(OSError):
        if path in kept:
            return
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif inside := [one for one in kept if one.is_relative_to(path)]:
            for entry in path.iterdir():
                _remove_around(entry, inside)
        else:
            shutil.rmtree(path, ignore_errors=True)


def _commit_tree(repository: Path, tree: str, message: str, *parents: str) -> str:
    return git(repository, "commit-tree", "--no-gpg-sign", *parents, tree, stdin=message, env=AS_LEADLINE).strip()


def _write_tree(git_dir: Path, tree: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/index"
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(git_dir / "index", index)
        # Not `git add`, which runs git inside any nested repository, under that repository's settings.
        changed = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        names = dict.fromkeys(_in_tree(git_dir, tree, *changed, GIT_INDEX_FILE=index).split("\0"))
        wanted = "".join(f"{name}\0" for name in names if name and name[-1] != "/" and "__pycache__/" not in name)
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        _in_tree(git_dir, tree, *update, stdin=wanted, GIT_INDEX_FILE=index)
        return _in_tree(git_dir, tree, "write-tree", GIT_INDEX_FILE=index).strip()


def _in_tree(git_dir: Path, tree: Path, *args: str, stdin: str = "", **env: str) -> str:
    env |= {"GIT_DIR": os.fspath(git_dir), "GIT_WORK_TREE": os.fspath(tree)}
    keys = git(tree, "config", "--list", "--name-only", "-z", env=env).split("\0")
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    settings = {f"{name}.{step}": "" for name in filters for step in ("clean", "smudge", "process", "required")}
    env["GIT_CONFIG_COUNT"] = str(len(settings))
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return git(tree, *args, stdin=stdin, timeout=_SECONDS, env=env)
