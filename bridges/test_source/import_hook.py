"""Becomes `sitecustomize` in a run on a clean copy, so that an editable install imports the commit's files.

It runs in the project's interpreter, which may be old, so it uses only the standard library and no new syntax.
"""

# ruff: noqa: PTH118, PTH120, PTH123 (importing pathlib would slow the start of every process)
from __future__ import annotations

import json
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def _redirect(folder: str) -> None:
    with open(os.path.join(folder, "places.json")) as stream:
        places = json.load(stream)
    places["copy"] = places["copy"] or os.environ.get("LEADLINE_COPY", places["originals"][0])

    def moved(path: str) -> str:
        real = os.path.realpath(path) + os.sep
        kept = (places["copy"], sys.prefix, sys.base_prefix, *places["installed"])
        # The deepest decides, since a worktree may lie in another, and any of them below the interpreter's prefix.
        above = [place for place in (*kept, *places["originals"]) if real.startswith(place + os.sep)]
        nearest = max(above, key=len, default=None)
        return path if nearest is None or nearest in kept else str(places["copy"] + real[len(nearest) : -1])

    sys.path[:] = map(moved, sys.path)
    # setuptools and hatchling may install a finder with its own table of paths.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for key, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[key] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
        elif name == "editables.redirector":
            table = getattr(module.RedirectingFinder, "_redirections", {})
            table.update({key: moved(path) for key, path in table.items()})
    hidden = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != folder])
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))


if __name__ == "sitecustomize":
    _redirect(os.path.dirname(__file__))
