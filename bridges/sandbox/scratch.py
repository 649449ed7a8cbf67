"""Makes throw-away copies of a project, for when no overlay can be used."""

import contextlib
import itertools
import os
import shutil
import stat
from pathlib import Path

from leadline.bridges.base.private_paths import real
from leadline.bridges.sandbox.job import FileView
from leadline.bridges.sandbox.run_folders import PREFIX

MAX_FILES = 30_000
MAX_BYTES = 1024**3
_MAX_NEIGHBOURS = 300
_CACHES = ("__pycache__", ".cache", ".vite", ".vite-temp", ".tmp")


def roots(workspace: Path, cwd: Path, view: FileView, scratch: Path, home: Path) -> list[Path]:
    """Returns the folders that could be copied as the project, widest first."""
    repository = next((up for up in (cwd, *cwd.parents) if os.path.lexists(up / ".git")), cwd)
    candidates = {repository, cwd, *([workspace] if cwd.is_relative_to(workspace) else [])}
    # Part of a repository would look to git as if the rest were deleted.
    if view.access(repository) == "read" and repository != real(home):
        candidates = {folder for folder in candidates if repository.is_relative_to(folder)}
    usable = (folder for folder in candidates if view.access(folder) == "read" and not scratch.is_relative_to(folder))
    return sorted(usable, key=lambda folder: len(folder.parts))


def copy(root: Path, target: Path, view: FileView, original: Path) -> bool:
    """Copies `root` except for private paths. Returns False, having copied nothing, if it is too large.

    Installed packages and git's objects are only linked. `original` is where the command will find the real `root`.
    """
    entries = _survey(root, {str(path) for path in view.paths_with("none")})
    if entries is None:
        return False
    target.mkdir(parents=True)
    folders = []
    for kind, source in entries:
        name = source[len(str(root)) + 1 :]
        destination = target / name
        if kind == "link":
            destination.symlink_to(original / name)
        elif kind == "objects":
            (destination / "info").mkdir(parents=True)
            (destination / "pack").mkdir()
            (destination / "info/alternates").write_bytes(os.fsencode(original / name) + b"\n")
        elif kind == "folder":
            destination.mkdir()
            folders.append((source, destination))
        else:
            _copy_file(source, destination, original / name)
    for source, destination in reversed(folders):
        with contextlib.suppress(OSError):
            shutil.copystat(source, destination)
    return True


def copy_folders(root: Path, target: Path, view: FileView) -> None:
    """Makes the folders of `root` in `target`, empty, except for git's, installed packages and private ones."""
    for parent, names, _ in itertools.islice(os.walk(root), MAX_FILES):
        (target / Path(parent).relative_to(root)).mkdir()
        names[:] = (
            name
            for name in names
            if name not in (".git", "node_modules")
            and not is_environment(Path(parent, name))
            and view.access(Path(parent, name)) != "none"
        )


def _copy_file(source: str, destination: Path, original: Path) -> None:
    try:
        shutil.copy2(source, destination, follow_symlinks=False)
    except FileNotFoundError:
        return  # Deleted since the survey.
    except PermissionError:
        destination.unlink(missing_ok=True)
        destination.symlink_to(original)


def _survey(root: Path, hidden: set[str]) -> list[tuple[str, str]] | None:
    """Returns what to do with each entry, parents first, or None if there is too much to copy."""
    found: list[tuple[str, str]] = []
    size = 0
    pending = [str(root)]
    while pending:
        folder = pending.pop()
        installed = folder.endswith("/node_modules") or (folder != str(root) and is_environment(folder))
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name == "__pycache__" or (installed and entry.name in _CACHES):
                    continue
                status = entry.stat(follow_symlinks=False)
                kind = "link" if entry.path in hidden else _kind(entry.path, status.st_mode, installed)
                found.append((kind, entry.path))
                size += status.st_size if kind == "file" else 0
                if kind == "folder":
                    pending.append(entry.path)
                if len(found) > MAX_FILES or size > MAX_BYTES:
                    return None
    return found


def _kind(path: str, mode: int, installed: bool) -> str:
    if stat.S_ISLNK(mode) or stat.S_ISREG(mode):
        return "file"
    # A folder that cannot be read must not look empty.
    if installed or not stat.S_ISDIR(mode) or not os.access(path, os.R_OK | os.X_OK):
        return "link"
    return "objects" if path.endswith("/.git/objects") else "folder"


def is_environment(folder: Path | str) -> bool:
    return os.path.lexists(f"{folder}/pyvenv.cfg") or os.path.lexists(f"{folder}/conda-meta")


def link_neighbours(root: Path, mirror: Path, view: FileView) -> None:
    """Links the entries beside `root` and its parents into `mirror`, so that `../other` works from the copy."""
    for parent in root.parents:
        if view.access(parent) == "none":
            continue
        with contextlib.suppress(OSError):
            neighbours = [entry for entry in parent.iterdir() if not root.is_relative_to(entry)]
            for entry in neighbours[:_MAX_NEIGHBOURS]:
                if entry.name != ".git" and not entry.name.startswith(PREFIX):
                    (mirror / entry.relative_to("/")).symlink_to(entry)


def copy_named_files(named: tuple[Path, ...], tmp: Path, view: FileView) -> dict[Path, Path]:
    """Copies the files in /tmp that a command names, and may want to write, to its own temporary folder."""
    places = {}
    for path in named:
        if path.parent != Path("/tmp") or view.access(real(path)) != "read":
            continue
        with contextlib.suppress(OSError):
            if os.path.lexists(path):
                status = path.lstat()
                if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES // 16:
                    continue
                shutil.copy2(path, tmp / path.name, follow_symlinks=False)
            places[path] = tmp / path.name
    return places
