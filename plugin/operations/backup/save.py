"""Makes a backup."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from leadline import __version__
from leadline.auditor.ledger import copies, integrity
from leadline.auditor.ledger.database import Ledger
from leadline.bridges.base.clock import Clock, stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.experience.store.store import ExperienceStore
from leadline.plugin.app.app import App
from leadline.plugin.operations.backup import archive
from leadline.plugin.operations.backup.archive import BODY, LEDGER

FOLDER = "backups"


def back_up(app: App, named: Path | str = "") -> Json:
    """Writes a backup to `named`: a new file, or a folder that exists or ends in a slash."""
    clock = app.auditor.environment.clock
    now, target = clock(), Path(named or app.home / FOLDER).expanduser().absolute()
    is_folder = target.is_dir() or target == app.home / FOLDER or str(named).endswith("/")
    file = target / f"leadline-{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}.zip" if is_folder else target
    if os.path.lexists(file):
        raise LeadlineError(f"{file} exists, and a backup never replaces a file. Name a new one, or a folder.")
    # Reading makes the ledger if there is none, and refuses one from a newer version.
    with app.ledger.read():
        copies.check_pages(app.ledger.path)
    with scratch_in(file.parent) as scratch:
        copy_home(app.home, scratch, clock)
        with closing(Ledger(scratch / LEDGER, clock)) as ledger, ledger.read() as tx:
            checked, count = integrity.verify(tx), len(tx.hypotheses.ids())
        facts = {"createdAt": stamp(now), "version": __version__, "head": checked.head, "hypotheses": count}
        archive.pack(scratch, draft := scratch / "draft.zip", facts)
        draft.chmod(0o600)
        with draft.open("rb") as stream:
            os.fsync(stream.fileno())
        draft.replace(file)
    return {"file": str(file), "bytes": file.stat().st_size, **facts, "problems": checked.to_json()["problems"]}


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".leadline-", dir=folder) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise LeadlineError(f"Cannot use {error.filename or folder}: {error.strerror or error}.") from None


def copy_home(home: Path, folder: Path, clock: Clock) -> None:
    """Copies a home under the experience store's lock, so that the store and the ledger agree on what was learned."""
    with ExperienceStore(home / BODY, "main", clock).locked():
        copies.copy(home / LEDGER, folder / LEDGER)
        for name in archive.body_files(home):
            (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.copy(home / name, folder / name)
