"""Caches the results of test runs at a commit. A file that is lost or unreadable only costs a run."""

import contextlib
import hashlib
import json
from datetime import datetime, timedelta
from pathlib import Path

from leadline.auditor.checks.base import Environment
from leadline.auditor.records.evidence import Outcome, Verdict
from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.files import write_json

MAX_ENTRIES = 500
# Dependencies are not part of a commit, so no result holds for ever.
_GREEN_FOR, _RED_FOR = timedelta(days=30), timedelta(hours=1)


class CachedRun(Document):
    outcome: Outcome
    at: Moment
    lacked_dependency: bool = False

    def is_fresh(self, now: datetime) -> bool:
        if self.outcome.verdict is Verdict.UNVERIFIED or self.lacked_dependency:
            return False
        return timedelta(0) <= now - self.at < (_GREEN_FOR if self.outcome.is_verified else _RED_FOR)


class RunCache:
    def __init__(self, environment: Environment, *key: object) -> None:
        name = hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()[:32]
        self._file: Path = environment.cache_dir / "tests-v1" / f"{name}.json"

    def read(self) -> CachedRun | None:
        try:
            return CachedRun.model_validate_json(self._file.read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, entry: CachedRun) -> None:
        with contextlib.suppress(OSError):
            write_json(self._file, entry.to_json())
            files = sorted(self._file.parent.glob("*.json"), key=lambda file: file.stat().st_mtime_ns)
            for file in files[:-MAX_ENTRIES]:
                file.unlink(missing_ok=True)
