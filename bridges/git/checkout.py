"""Copies a commit into a repository of its own, so that the original's hooks, filters and index play no part."""

import os
from pathlib import Path

from leadline.bridges.git.command import NO_USER_SETTINGS, GitError, git
from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import CommitTree, top_of

MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3


def check_out(repository: Repository, commit: str, target: Path) -> None:
    """Writes `commit` to `target`, with those of its submodules that are on this machine."""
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
    """Lists them from the top of the working tree. A folder that holds nothing tracked is listed once."""
    narrowing = ("--ignored", "--exclude-standard") if only_ignored else ()
    listing = git(top_of(repository), "ls-files", "-z", "--others", "--directory", *narrowing)
    return [path.removesuffix("/") for path in listing.split("\0")[:-1]]
