"""The result of an audit, and the files that operators' scripts read. docs/report.schema.json describes them."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from leadline.auditor.records.finding import Finding, Severity
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.files import write_atomically, write_json
from leadline.bridges.base.text import counted

SCHEMA_VERSION = 1
_MOST_INDENTED = 200
_DATED = re.compile(r"report-(\d{4}-\d\d-\d\d)\.json")


@dataclass(frozen=True, slots=True)
class ReportEntry:
    id: str
    status: str
    findings: list[Finding]
    evidence: list[Json]


@dataclass(frozen=True)
class Report:
    at: datetime
    entries: list[ReportEntry]
    """Worst first."""
    general: list[Finding]
    """Findings that belong to no audited hypothesis."""

    @cached_property
    def findings(self) -> list[Finding]:
        return [*self.general, *(finding for entry in self.entries for finding in entry.findings)]

    @property
    def critical(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is Severity.CRITICAL]

    @property
    def summary(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        audited, hints = counted(len(self.entries), "hypothesis", "hypotheses"), counted(counts[Severity.HINT], "hint")
        warnings = counted(counts[Severity.WARNING], "warning")
        return f"{audited} audited: {counts[Severity.CRITICAL]:,} critical, {warnings}, {hints}"

    @cached_property
    def text(self) -> str:
        lines = [f"Leadline audit at {stamp(self.at)}", self.summary]
        lines += [f"[{finding.severity}] {finding}" for finding in self.general]
        for entry in self.entries:
            lines += ["", f"{entry.id} ({entry.status})"]
            lines += [f"  [{finding.severity}] {finding}" for finding in entry.findings] or ["  no findings"]
        return "\n".join(lines)

    def headline_json(self) -> Json:
        """Returns the keys that Barnacle's report had."""
        counts = {"totalIssues": len(self.findings), "projectCount": len(self.entries)}
        return {"timestamp": stamp(self.at), "report": self.text} | counts

    def to_json(self) -> Json:
        projects = [
            {"id": e.id, "status": e.status, "findings": [f.to_json() for f in e.findings], "evidence": e.evidence}
            for e in self.entries
        ]
        general = [finding.to_json() for finding in self.general]
        return {"schemaVersion": SCHEMA_VERSION, **self.headline_json(), "findings": general, "projects": projects}

    @cached_property
    def json_text(self) -> str:
        # Indenting is done in Python, and takes ten times as long.
        return json.dumps(self.to_json(), ensure_ascii=False, indent=2 if len(self.entries) <= _MOST_INDENTED else None)


def write_reports(report: Report, folder: Path, keep_days: int, *, prunes: bool) -> None:
    """Writes the reports. There is one dated report a day, which each audit of that day replaces."""
    write_atomically(folder / "last-report.json", report.json_text + "\n")
    write_alert(report, folder)
    if keep_days:
        write_atomically(folder / f"report-{report.at:%Y-%m-%d}.json", report.json_text + "\n")
    oldest = f"{report.at - timedelta(days=keep_days):%Y-%m-%d}"
    for path in folder.iterdir() if prunes else ():
        if (dated := _DATED.fullmatch(path.name)) and dated[1] <= oldest:
            path.unlink(missing_ok=True)


def write_alert(report: Report, folder: Path) -> None:
    """Writes alert.json while something is critical, and otherwise removes it."""
    if issues := [f"{finding.hypothesis or 'leadline'}: {finding}" for finding in report.critical]:
        alert = {"timestamp": stamp(report.at), "level": "critical", "issues": issues, "report": report.text}
        write_json(folder / "alert.json", {"schemaVersion": SCHEMA_VERSION} | alert)
    else:
        (folder / "alert.json").unlink(missing_ok=True)
