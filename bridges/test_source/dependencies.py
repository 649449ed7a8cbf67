"""Lets a clean copy use the project's installed dependencies, but not the project's own files through them."""

import json
import os
from pathlib import Path

from leadline.bridges.git.repository import Repository
from leadline.bridges.git.trees import path_inside, untracked_paths
from leadline.bridges.sandbox.scratch import is_environment

_IF_IGNORED = ("vendor", "bower_components", "__pypackages__", "deps", "Pods", ".bundle", ".yarn", ".pixi")
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")


def link_dependencies(repository: Repository, top: Path, copy: Path) -> list[Path]:
    """Links dependency folders into `copy`. Returns those of `top` that were linked."""
    ignored = set(untracked_paths(repository, only_ignored=True))
    linked = []
    for name in untracked_paths(repository, only_ignored=False):
        source, target = top / name, copy / name
        usual = name in ignored and (source.name in _IF_IGNORED or source.suffix == ".egg-info")
        if os.path.isdir(source) and (usual or source.name == "node_modules" or is_environment(source)):  # noqa: PTH112
            linked.append(source)
            # A link in the commit must not lead these writes out of the copy.
            if not os.path.lexists(target) and target.parent.is_dir() and target.parent.resolve() == target.parent:
                if source.name == "node_modules":
                    _mirror_packages(source, target, top, copy)
                else:
                    target.symlink_to(source)
    return linked


def _mirror_packages(source: Path, target: Path, top: Path, copy: Path) -> None:
    """Links each package. A workspace's own are links back into the project, and must lead to the copy instead."""
    target.mkdir()
    for entry in source.iterdir():
        own = path_inside(entry, top) if entry.is_symlink() else None
        if own is not None and "node_modules" not in own.parts:
            (target / entry.name).symlink_to(copy / own)
        elif entry.name.startswith(("@", ".bin")) and entry.is_dir() and not entry.is_symlink():
            _mirror_packages(entry, target / entry.name, top, copy)
        elif entry.name not in _CACHES:
            (target / entry.name).symlink_to(entry)


def python_hook(top: Path, copy: Path, linked: list[Path]) -> Path:
    """Makes a folder for PYTHONPATH, which sends the imports of every Python that starts to the copy."""
    folder = copy / ".git/leadline"
    folder.mkdir()
    (folder / "sitecustomize.py").write_bytes(Path(__file__).with_name("import_hook.py").read_bytes())
    places = {"original": str(top), "copy": str(copy), "linked": list(map(str, linked))}
    (folder / "places.json").write_text(json.dumps(places))
    return folder
