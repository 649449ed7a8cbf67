"""Changes another program's file, and keeps a dated copy of it beside it."""

import glob
import os
from datetime import datetime
from itertools import count
from pathlib import Path

from leadline.bridges.base.files import write_atomically

_MARK = ".before-leadline-"


def replace_keeping_backup(path: Path, original: str, text: str, now: datetime) -> Path:
    """Returns the backup, which only its owner can read. The file keeps its mode and its owner."""
    stem = f"{path.name}{_MARK}{now:%Y%m%d-%H%M%S}"
    names = (path.with_name(f"{stem}-{n}" if n > 1 else stem) for n in count(1))
    backup, status = next(name for name in names if not name.exists()), path.stat()
    for target, content, mode in ((backup, original, 0o600), (path, text, status.st_mode)):
        write_atomically(target, content, mode & 0o777)
        if os.geteuid() == 0:
            os.chown(target, status.st_uid, status.st_gid)
    return backup


def backups_of(path: Path) -> list[Path]:
    """Returns the latest first."""
    return sorted(path.parent.glob(f"{glob.escape(path.name)}{_MARK}*"), reverse=True)
