"""Finds the tracker of a folder without running `bd`."""

import os
from itertools import chain, islice
from pathlib import Path

from leadline.bridges.base.files import decode
from leadline.bridges.beads.errors import BeadsError

EXPORT = "issues.jsonl"
# bd also keeps a `.beads` of its own in the home folder, which holds none of these.
_TRACKER_FILES = ("metadata.json", EXPORT, "dolt", "embeddeddolt", "beads.db", "redirect")
_DEEPEST, _MOST_SEARCHED = 4, 2000
_NOT_OURS = ("node_modules", "vendor", "third_party", "site-packages", "__pycache__", "build", "dist", "target")
# These mark a repository, a Python environment, a conda environment and a cache.
_END_MARKS = (".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def _first_line(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        lines = [line.strip() for line in decode(stream.read(8192)).splitlines()]
    return next((line for line in lines if line and not line.startswith("#")), None)


def _folder_named_in(file: Path, base: Path, prefix: str = "") -> Path | None:
    """Returns the folder that a one-line file, such as `redirect`, names."""
    named = _first_line(file)
    return (base / named.removeprefix(prefix).strip()).resolve() if named else None


def _candidates(folder: Path) -> list[Path]:
    """Lists where bd looks: upwards to the top of the repository, and in a worktree's main checkout."""
    upwards = [folder, *folder.parents]
    top = next((place for place in upwards if (place / ".git").exists()), folder)
    places = upwards[: upwards.index(top) + 1]
    private = _folder_named_in(top / ".git", top, "gitdir:")
    shared = private and _folder_named_in(private / "commondir", private)
    if shared and not (top / ".beads/redirect").exists():
        places.insert(-1, shared.parent)
    return [place / ".beads" for place in places]


def project_folder(folder: Path | str) -> Path:
    """Returns the project's folder, given either that folder or its `.beads`."""
    path = Path(folder).expanduser().absolute()
    return (path.parent if path.name == ".beads" else path).resolve()


def find_beads(folder: Path | str) -> Path | None:
    """Returns the `.beads` that bd would use in `folder`. Folders that share a tracker give the same answer."""
    try:
        for beads in _candidates(project_folder(folder)):
            if any((beads / name).exists() for name in _TRACKER_FILES):
                target = _folder_named_in(beads / "redirect", beads.parent)
                return target if target and target.is_dir() else beads.resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    return None


def projects_below(folder: Path) -> list[Path]:
    """Lists the folders below this one that have a `.beads` of their own. The search is bounded, nearest first."""
    found, level, room = [], [folder], _MOST_SEARCHED
    for _ in range(_DEEPEST):
        places = list(islice(chain.from_iterable(map(_subfolders, level)), room))
        found += [place for place in places if (place / ".beads").is_dir()]
        level, room = list(filter(_may_hold_projects, places)), room - len(places)
    return found


def trackers_around(workspace: Path) -> list[Path]:
    """Lists a folder for the workspace's own tracker, and for each one below it."""
    found = map(find_beads, [workspace, *projects_below(workspace)])
    return list(dict.fromkeys(beads.parent for beads in found if beads))


def _may_hold_projects(folder: Path) -> bool:
    """Tells whether to look inside. A repository keeps its tracker at the top, and a dependency's is not ours."""
    return folder.name not in _NOT_OURS and not any((folder / mark).exists() for mark in _END_MARKS)


def _subfolders(folder: Path) -> list[Path]:
    """Lists readable sub-folders. Links are left out, since they may lead out of the workspace."""
    _, names, _ = next(os.walk(folder), ("", [], []))
    found = (folder / name for name in sorted(names)[:_MOST_SEARCHED] if name[0] != ".")
    return [place for place in found if os.access(place, os.R_OK | os.X_OK) and not place.is_symlink()]


def last_touched(beads: Path) -> str | None:
    """Returns the id of the task that `bd close` and `bd update` act on when they are given none."""
    try:
        return _first_line(beads / "last-touched")
    except OSError:
        return None


def require_beads(folder: Path | str) -> Path:
    if beads := find_beads(folder):
        return beads
    raise BeadsError(f"{folder} has no Beads tracker that can be read; run `bd init` there, or correct beads.dirs.")
