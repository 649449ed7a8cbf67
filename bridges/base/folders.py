"""Walks a workspace, leaving out caches and private paths."""

import contextlib
import os
from collections import deque
from collections.abc import Iterator, Set
from pathlib import Path

from leadline.bridges.base.private_paths import PrivatePaths

CACHES = frozenset(("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache"))
INSTALLED = frozenset((".git", "node_modules", ".venv", "venv", ".tox", "target"))


def walk(
    folder: Path, private: PrivatePaths, workspace: Path, not_entered: Set[str] = INSTALLED
) -> Iterator[os.DirEntry[str]]:
    """Yields entries, the nearest first and then by name. Links and folders in `not_entered` are listed only."""
    pending = deque([str(folder)])
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.popleft()) as listing:
            for entry in sorted(listing, key=lambda entry: entry.name):
                is_folder = entry.is_dir(follow_symlinks=False)
                may_be_private = is_folder or entry.name.startswith((".", "credentials", "token", "shadow"))
                if entry.name in CACHES or (may_be_private and private.hides(Path(entry.path), workspace)):
                    continue
                yield entry
                if is_folder and entry.name not in not_entered:
                    pending.append(entry.path)
