"""Lets a clean copy use the project's installed dependencies, but not the project's own files through them."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import path_inside, untracked_paths
from leadline.bridges.sandbox.scratch import is_environment

_IF_IGNORED = ("vendor", "bower_components", "__pypackages__", "deps", "Pods", ".bundle", ".yarn", ".pixi")
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")


Worktrees = Mapping[Path, list[Path]]
"""The real top of each working tree of a repository, with the folders of dependencies in it."""


def installed_in(top: Path) -> list[Path]:
    """Returns a working tree's folders of dependencies."""
    repository = Repository(top)
    ignored = set(untracked_paths(repository, only_ignored=True))
    found = []
    for name in untracked_paths(repository, only_ignored=False):
        folder = top / name
        usual = name in ignored and (folder.name in _IF_IGNORED or folder.suffix == ".egg-info")
        if os.path.isdir(folder) and (usual or folder.name == "node_modules" or is_environment(folder)):  # noqa: PTH112
            found.append(folder)
    return found


def link_dependencies(worktrees: Worktrees, top: Path, copy: Path) -> None:
    """Links the dependency folders of `top` into `copy`, and mirrors the packages that Node finds above it."""
    for source in worktrees[top]:
        target = copy / source.relative_to(top)
        # A link in the commit must not lead these writes out of the copy.
        if not os.path.lexists(target) and target.parent.is_dir() and target.parent.resolve() == target.parent:
            if source.name == "node_modules":
                _mirror_packages(source, target, worktrees, copy)
            else:
                target.symlink_to(source)
    for above, mirrored in zip(top.parents, copy.parents, strict=False):
        if (source := above / "node_modules") in worktrees.get(above, ()):
            (mirrored / source.name).unlink(missing_ok=True)
            _mirror_packages(source, mirrored / source.name, worktrees, copy)


def _mirror_packages(source: Path, target: Path, tops: Collection[Path], copy: Path) -> None:
    """Links each package. A workspace's own are links back into the project, and must lead to the copy instead."""
    target.mkdir()
    deepest_first = sorted(tops, reverse=True)
    for entry in source.iterdir():
        own = next(filter(None, (path_inside(entry, top) for top in deepest_first if entry.is_symlink())), None)
        if own is not None and "node_modules" not in own.parts:
            (target / entry.name).symlink_to(copy / own)
        elif entry.name.startswith(("@", ".bin")) and entry.is_dir() and not entry.is_symlink():
            _mirror_packages(entry, target / entry.name, tops, copy)
        elif entry.name not in _CACHES:
            (target / entry.name).symlink_to(entry)


def python_hook(folder: Path, worktrees: Worktrees, copy: Path | None) -> Path:
    """Makes a folder for PYTHONPATH that sends every Python's imports to `copy`, or else to $LEADLINE_COPY."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_bytes(Path(__file__).with_name("import_hook.py").read_bytes())
    installed = [str(path) for paths in worktrees.values() for path in paths]
    places = {"originals": list(map(str, worktrees)), "copy": copy and str(copy), "installed": installed}
    (folder / "places.json").write_text(json.dumps(places))
    return folder
