"""Keeps Barnacle's report files up to date, and tells the operator once about an import."""

import logging
from collections.abc import Mapping
from pathlib import Path

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.finding import Severity
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.reports.audit_report import Report, write_alert
from leadline.bridges.base.files import write_json
from leadline.bridges.base.text import counted, one_line, safe_line

log = logging.getLogger(__name__)


def stores(tx: Transaction) -> dict[str, list[str]]:
    """Returns the folders that were imported, each with its skipped files."""
    found: dict[str, list[str]] = tx.meta.get("barnacleStores", {})
    return found


def note_import(tx: Transaction, ids: list[str]) -> None:
    if ids:
        tx.meta.set("barnacleImported", sorted({*tx.meta.get("barnacleImported", []), *ids}))


def note_store(tx: Transaction, folder: Path, skipped: list[str]) -> None:
    known = stores(tx)
    if newly := set(skipped) - set(known.get(str(folder), [])):
        tx.meta.set("barnacleSkipped", sorted({*tx.meta.get("barnacleSkipped", []), *newly}))
    tx.meta.set("barnacleStores", known | {str(folder): skipped})


def take_summary(tx: Transaction, report: Report, live: Mapping[str, Hypothesis]) -> str | None:
    """Returns the summary of an import, in the first audit after it."""
    ids, skipped = set(tx.meta.pop("barnacleImported", [])), tx.meta.pop("barnacleSkipped", [])
    if not ids and not skipped:
        return None
    worst = [entry.findings[0].severity for entry in report.entries if entry.id in ids and entry.findings]
    summary = f"Imported {counted(len(ids), 'hypothesis', 'hypotheses')} from Barnacle"
    failed, warned = worst.count(Severity.CRITICAL), worst.count(Severity.WARNING)
    summary += f": {failed:,} with failed evidence, {warned:,} with warnings."
    if skipped:
        summary += f" Skipped {counted(len(skipped), 'file')}: {one_line(', '.join(skipped), 200)}."
    imported = filter(None, map(live.get, sorted(ids)))
    if undated := [f"{h.id} ({safe_line(h.review_by, 30)})" for h in imported if h.review_by and not h.deadline]:
        summary += f" No deadline for {len(undated):,} whose reviewBy is no clear date: "
        summary += f"{one_line(', '.join(undated), 200)}. Set it as year-month-day."
    return summary


def report_folders(tx: Transaction, gateway_state: Path) -> list[Path]:
    """Returns where Barnacle wrote reports: `~/.openclaw/planner/state`, beside its store unless that moved."""
    imported = list(map(Path, stores(tx)))
    usual = [gateway_state / "planner/state", Path.home() / ".openclaw/planner/state"]
    beside = [
        path.parent / "state"
        for path in imported
        if (path.name, path.parent.name) == ("projects", "planner") or (path.parent / "state/last-report.json").exists()
    ]
    found = {folder.resolve() for folder in (*beside, *filter(Path.is_dir, usual))}
    return sorted(found or usual[:1]) if imported else []


def write_old_reports(report: Report, folders: list[Path]) -> None:
    for folder in folders:
        try:
            write_json(folder / "last-report.json", report.headline_json())
            write_alert(report, folder)
        except OSError as error:
            log.warning("Barnacle's report in %s was not updated: %s", folder, error.strerror)
