"""Keeps the reports of the latest scans in the home, and runs a scan for the portal."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from leadline.bridges.base import process
from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.files import decode, read_json, write_atomically, write_json
from leadline.bridges.base.text import one_line

if TYPE_CHECKING:
    from leadline.plugin.scan.result import ScanResult

FORMAT_VERSION = 1
MOST_KEPT = 10
_SECONDS = 3600


class KeptScan(Document):
    version: int = FORMAT_VERSION
    name: str
    at: Moment
    read: str
    verified: int
    contradicted: int
    unverified: int


def keep(home: Path, result: "ScanResult") -> None:
    from leadline.plugin.scan.page import page  # The service lists scans, and should not load their templates.

    total, folder = result.total, home / "scans"
    scan = KeptScan(
        name=f"{result.now.timestamp() * 1000:.0f}",
        at=result.now,
        read=result.what_was_read if total.turns else "No replies were found",
        verified=total.verified,
        contradicted=total.contradicted,
        unverified=total.unverified,
    )
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(folder / f"{scan.name}.html", page(result))
        write_json(folder / f"{scan.name}.json", scan.to_json())
        for old in latest(home)[MOST_KEPT:]:
            for suffix in ("json", "html"):
                (folder / f"{old.name}.{suffix}").unlink(missing_ok=True)
    except OSError as error:
        raise LeadlineError(f"Cannot keep the report in {folder}: {error.strerror}.") from None


def latest(home: Path) -> list[KeptScan]:
    """Leaves out one that is damaged or from a newer Leadline, since a scan can be made again."""
    found = []
    for path in sorted(home.glob("scans/*.json"), reverse=True):
        with suppress(LeadlineError, ValidationError):
            scan = KeptScan.model_validate(read_json(path))
            found += [scan] * (scan.version <= FORMAT_VERSION and scan.name == path.stem)
    return found


def page_of(home: Path, name: str) -> str:
    with suppress(OSError):
        if name in (scan.name for scan in latest(home)):
            return decode((home / "scans" / f"{name}.html").read_bytes())
    raise NotFoundError(f"That scan is not kept. Only the latest {MOST_KEPT} are.")


def scan_apart(home: Path, since: str, paths: Sequence[Path] = ()) -> None:
    """Scans in a process of its own, so that the service's gate is not slowed."""
    argv = [
        sys.executable,
        "-P",
        "-m",
        "leadline.plugin.cli",
        "scan",
        "--keep",
        f"--since={since}",
        "--workers=1",
        *map(str, paths),
    ]
    done = process.run(argv, timeout=_SECONDS, env=os.environ | {"LEADLINE_HOME": str(home)})
    if done.exit_code not in (0, 1):
        reason = "it took over an hour" if done.exit_code is None else one_line(decode(done.stderr)[-400:], 400)
        raise LeadlineError(f"The scan failed: {reason}")
