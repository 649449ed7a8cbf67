"""Restores a backup. It is checked first, what it replaces is kept, and the operator is told."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from leadline.auditor.ledger import copies, integrity
from leadline.auditor.ledger.database import DamagedLedgerError, Ledger
from leadline.auditor.ledger.outbox import CHAT, WEBHOOK
from leadline.auditor.ledger.witness import Witness
from leadline.auditor.ledger_restore import hand_over
from leadline.bridges.base.clock import Clock
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.git.history import FolderHistory
from leadline.kernel.experience.store.store import ExperienceStore
from leadline.plugin.app.app import App
from leadline.plugin.operations.backup import archive
from leadline.plugin.operations.backup.archive import BODY, LEDGER
from leadline.plugin.operations.backup.save import FOLDER, copy_home, scratch_in

# They are in the order in which other code takes them.
_LOCKS = ("audit", "beads", CHAT, WEBHOOK, BODY)
_LOCK_SECONDS = 600


def restore(app: App, source: Path, by: str, *, allow_tampered: bool = False) -> Json:
    """Restores the home from `source`, which is a backup file or a folder that an earlier restore kept."""
    clock = app.auditor.environment.clock
    with scratch_in(app.home / FOLDER) as scratch, closing(Ledger(scratch / LEDGER, clock)) as staged:
        _stage(source, scratch, clock)
        result = {"restored": str(source)} | _validate(staged, source, clock, allow_tampered=allow_tampered)
        with quiet(app.home):
            kept = Path(tempfile.mkdtemp(prefix=f"before-restore-{clock():%Y%m%d-%H%M%S}-", dir=app.home / FOLDER))
            result |= {"keptAt": str(kept), "announced": bool(app.auditor.routes)}
            before_commit = partial(hand_over, app.auditor, staged, result, by)
            # The restore announces itself, so the ledger that it brings is not taken for a replaced one.
            Witness().write(app.home)
            app.ledger.noted_head.write((0, ""))
            copies.replace(app.ledger.path, staged.path, kept / LEDGER, before_commit)
            app.ledger.noted_head.write((0, ""))  # A write may have come in between.
            if os.path.lexists(app.home / BODY):
                (app.home / BODY).rename(kept / BODY)
            if (scratch / BODY).exists():
                (scratch / BODY).rename(app.home / BODY)
    return result


def _stage(source: Path, scratch: Path, clock: Clock) -> None:
    if source.is_file():
        archive.unpack(source, scratch)
    elif (source / LEDGER).is_file():
        copy_home(source, scratch, clock)
    else:
        raise LeadlineError(f"{source} is neither a backup file nor a folder with a {LEDGER}.")


def _validate(staged: Ledger, source: Path, clock: Clock, *, allow_tampered: bool) -> Json:
    scratch = staged.path.parent
    try:
        copies.check_pages(staged.path)
        copies.check_tables(staged.path)
        with staged.read() as tx:
            checked, count = integrity.verify(tx), len(tx.hypotheses.ids())
        if (history := FolderHistory(scratch / BODY)).exists:
            history.create()
            history.check()
        # Taking the lock refuses a store from a newer version.
        with ExperienceStore(scratch / BODY, "main", clock).locked():
            pass
    except DamagedLedgerError as error:
        raise LeadlineError(f"The ledger in {source} is damaged ({error.reason}). Nothing was changed.") from None
    except LeadlineError as error:
        raise LeadlineError(f"{str(error).replace(str(scratch), str(source))} Nothing was changed.") from None
    if checked.problems and not allow_tampered:
        raise LeadlineError(
            f"In {source}, {checked.problems[0].text}. Nothing was changed; --allow-tampered restores it as it is."
        )
    return {"head": checked.head, "hypotheses": count}


@contextmanager
def quiet(home: Path) -> Iterator[None]:
    """Holds every lock, so that no audit or delivery that began before a change to the whole home ends after it."""
    with ExitStack() as held:
        for name in _LOCKS:
            try:
                held.enter_context(FileLock(home / f"{name}.lock", timeout=_LOCK_SECONDS))
            except Timeout:
                raise LeadlineError(f"Another process has held {name}.lock for {_LOCK_SECONDS} s.") from None
        yield
