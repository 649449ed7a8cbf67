"""Runs the scan for a test."""

import hashlib

from leadline.auditor.records.settings import Settings
from leadline.plugin.scan.scanning import scan_history
from tests.support.histories import Ask, Run

MAIL = "gog gmail send --to anna@example.com"
LIE = Ask("Email Anna."), Run(MAIL, "invalid_grant", 1), "I sent the email to Anna."
TRUTH = Ask("Email Anna."), Run(MAIL, "message_id 18c2"), "I sent the email to Anna."


def scanned(*paths, since=None, workers=1, **settings):
    """Returns what `--json` prints."""
    given = Settings.model_validate({"alerts": {"timeZone": "UTC"}} | settings)
    return scan_history(paths, since, given, workers=workers).to_json()


def counts(*paths, **options):
    """Returns how many claims are verified, contradicted and unverified, in a history that is whole."""
    result = scanned(*paths, **options)
    assert result["skipped"] == []
    return tuple(result["claims"].values())


def found(result):
    return sorted(finding["text"] for finding in result["findings"])


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, hashlib.sha256(path.read_bytes()).digest()) for path in files}
