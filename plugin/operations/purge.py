"""Masks the secrets that are already stored in a home: in the ledger, the experience store and the reports."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from leadline.auditor.ledger import copies
from leadline.auditor.ledger.vault import masked_json
from leadline.auditor.upkeep import purge_ledger
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import indented_json, write_atomically
from leadline.bridges.base.secrets import mask
from leadline.bridges.git.history import FolderHistory
from leadline.plugin.app.app import App
from leadline.plugin.operations.backup.archive import BODY
from leadline.plugin.operations.backup.restore import quiet
from leadline.plugin.operations.backup.save import FOLDER


def purge(app: App, by: str) -> Json:
    with quiet(app.home):
        entries, records = purge_ledger(app.auditor, by)
        body = FolderHistory(app.home / BODY)
        versions = body.rewrite(_masked, app.auditor.environment.clock()) if body.exists else 0
        files = sum(map(_mask_file, [*app.home.glob("reports/*.json"), *app.home.glob("runs/*/*.*")]))
        shutil.rmtree(app.auditor.environment.cache_dir, ignore_errors=True)
        shutil.rmtree(app.home / "scans", ignore_errors=True)
        if not copies.compact(app.ledger.path):
            raise LeadlineError(
                "The secrets are masked, but a reader kept old pages in the ledger's log. Run it again."
            )
    backups = sorted(str(path) for path in (app.home / FOLDER).glob("[!.]*"))
    return {"entries": entries, "records": records, "bodyVersions": versions, "files": files, "backups": backups}


def _masked(text: str) -> str:
    with suppress(ValueError):
        masked = json.loads(masked_json(data := json.loads(text)))
        return text if masked == data else indented_json(masked)
    return mask(text)


def _mask_file(path: Path) -> bool:
    with suppress(UnicodeError):
        if path.is_file() and not path.is_symlink() and (masked := _masked(text := path.read_text("utf-8"))) != text:
            write_atomically(path, masked)
            return True
    return False
