"""Opens incidents from findings, and ends them when the findings go."""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import filterfalse
from typing import Literal

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.history import AUDITOR
from leadline.auditor.records import events
from leadline.auditor.records.circles import EVERYONE, OPERATORS
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import FORGOTTEN_WORK, ApprovalRequest, Incident, IncidentState

Change = Literal["opened", "watched", "announced", "acknowledged", "snoozed", "woke", "dismissed", "resolved"]

# Other warnings are about how the work is written up. They reach the digest, and need no decision.
_WARNINGS_WITH_INCIDENTS = ("STALE", "OVERDUE_REVIEW")


def open_standalone(
    tx: Transaction,
    finding: Finding,
    agent: str | None,
    *,
    request: ApprovalRequest | None = None,
    circle: str = OPERATORS,
    host: str = "",
    place: str = "",
    turn: int | None = None,
) -> Incident:
    """Opens an incident for a single event. If it is about a hypothesis, it takes that one's circle and host."""
    about = tx.hypotheses.readable(finding.hypothesis) if finding.hypothesis else None
    incident = _new(tx, finding, agent, *((about.circle, about.host) if about else (circle, host)))
    incident.standalone, incident.request, incident.place, incident.turn = True, request, place, turn
    save(tx, incident, "opened")
    return incident


def save(tx: Transaction, incident: Incident, what: Change, actor: str = AUDITOR) -> None:
    data = {"code": incident.code, "detail": incident.resolution or incident.detail} if what != "watched" else {}
    tx.incidents.save(incident, events.read_event(f"incident.{what}", data), actor=actor)


def reopen(tx: Transaction, incident: Incident, actor: str) -> None:
    incident.state = IncidentState.OPEN
    incident.resolved_at = incident.resolution = incident.decided_by = None
    save(tx, incident, "opened", actor)


def resolve(tx: Transaction, incident: Incident, resolution: str, actor: str = AUDITOR) -> None:
    incident.state, incident.resolved_at, incident.remind_at = IncidentState.RESOLVED, tx.now, None
    incident.resolution = resolution
    incident.decided_by = None if actor == AUDITOR else actor
    save(tx, incident, "resolved", actor)


def fold_forgotten(
    tx: Transaction, findings: list[Finding], incidents: list[Incident], forgotten: set[str]
) -> tuple[list[Finding], list[Incident]]:
    """Puts one finding in the place of the warnings on all forgotten work. Returns what is left to reconcile."""

    def folds(about: Finding | Incident) -> bool:
        is_warning = about.code in _WARNINGS_WITH_INCIDENTS and about.severity is Severity.WARNING
        return is_warning and about.hypothesis in forgotten

    if (count := len({finding.hypothesis for finding in findings if folds(finding)})) < 2:
        return findings, incidents
    for incident in filter(folds, incidents):
        resolve(tx, incident, "it was folded into the incident on forgotten work")
    # It names none of them, since they may come from different chats.
    detail = f"{count:,} hypotheses were left unfinished, and are no longer checked. /planner list shows them."
    one = Finding("STALE", Severity.WARNING, detail, subject=FORGOTTEN_WORK)
    return [*filterfalse(folds, findings), one], list(filterfalse(folds, incidents))


def reconcile(
    tx: Transaction,
    findings: list[Finding],
    incidents: list[Incident],
    hypotheses: Mapping[str, Hypothesis],
    recovery_audits: int,
) -> list[Incident]:
    """Brings `incidents` in line with `findings`, which must cover the same hypotheses. Returns those that ended."""
    by_key = {finding.key: finding for finding in findings}
    ended = []
    for incident in incidents:
        if incident.standalone:
            continue
        finding = by_key.pop(incident.finding.key, None)
        # Evidence that was false and now cannot be told, or fails once after a recovery, has not recovered.
        if finding and finding.severity is not Severity.HINT:
            _still_there(tx, incident, finding)
        elif incident.may_flap and incident.clean_audits + 1 < recovery_audits:
            incident.clean_audits += 1
            incident.observed, incident.observed_at = "it held at the last check", tx.now
            save(tx, incident, "watched")
        else:
            resolve(tx, incident, "it verifies now" if incident.code == "EVIDENCE_FAILED" else "its cause is gone")
            ended.append(incident)
    for finding in by_key.values():
        is_tracked_warning = finding.severity is Severity.WARNING and finding.code in _WARNINGS_WITH_INCIDENTS
        if finding.severity is Severity.CRITICAL or is_tracked_warning:
            about = hypotheses.get(finding.hypothesis or "")
            circle = about.circle if about else OPERATORS if finding.hypothesis else EVERYONE
            save(tx, _new(tx, finding, about.agent if about else None, circle, about.host if about else ""), "opened")
    return ended


def _still_there(tx: Transaction, incident: Incident, finding: Finding) -> None:
    worse = finding.severity.rank > incident.severity.rank
    if worse or incident.clean_audits or (finding.detail, finding.observed) != (incident.detail, incident.observed):
        incident.clean_audits, incident.detail, incident.observed = 0, finding.detail, finding.observed
        incident.expected, incident.observed_at = finding.expected, tx.now
        if worse:
            incident.severity = finding.severity
        save(tx, incident, "watched")


def _new(tx: Transaction, finding: Finding, agent: str | None, circle: str, host: str) -> Incident:
    shared = {name: value for name, value in asdict(finding).items() if name in Incident.model_fields}
    return Incident(circle=circle, agent=agent, host=host, opened_at=tx.now, **shared)
