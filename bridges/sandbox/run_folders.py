"""Makes each run's temporary folder, and removes those of runs that were killed.

A run holds a lock on its folder. The kernel drops the lock however the process ends, so an unlocked folder is dead.
"""

import contextlib
import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from leadline.bridges.base.private_paths import real

PREFIX = "leadline-run-"
_LOCKED = "locked-"
_NAME = re.compile(rf"{PREFIX}({_LOCKED})?[a-z0-9_]{{8}}")
# Earlier versions take no lock, and one may still be running.
_UNLOCKED_SECONDS = 24 * 3600


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    remove_abandoned()
    while True:
        folder = real(Path(tempfile.mkdtemp(prefix=PREFIX + _LOCKED)))
        with contextlib.ExitStack() as held:
            # Where the file system has no locks, nothing can lock the folder to remove it either.
            with contextlib.suppress(OSError):
                fcntl.flock(held.enter_context(_opened(folder)), fcntl.LOCK_SH)
            # Another run may have taken it for abandoned before it was locked.
            if folder.exists():
                held.callback(_remove, folder)
                yield folder
                return


def remove_abandoned() -> None:
    """Removes this user's run folders that no live run holds."""
    with contextlib.suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
            if name := _NAME.fullmatch(folder.name):
                with contextlib.suppress(OSError), _opened(folder) as descriptor:
                    status = os.fstat(descriptor)
                    if status.st_uid == os.geteuid() and (name[1] or time.time() - status.st_mtime > _UNLOCKED_SECONDS):
                        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        _remove(folder)


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    with contextlib.suppress(OSError, RecursionError):
        shutil.rmtree(folder)
        return
    # Overlays and Go's module cache leave folders that even their owner may not change.
    with contextlib.suppress(OSError, RecursionError):
        folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
