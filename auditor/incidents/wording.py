"""How incidents read on a phone."""

from collections import Counter
from collections.abc import Sequence

from leadline.auditor.incidents.incident import ENDED_BY_ACKNOWLEDGING, Incident
from leadline.auditor.model import Json
from leadline.bridges.channel import Button
from leadline.bridges.text import counted, one_line

_IN_FULL = 3
_IN_BRIEF = 7
_TITLES = {
    "EVIDENCE_FAILED": "evidence failed",
    "FALSE_CLAIM": "false claim in a reply",
    "CLOSED_WITHOUT_PROOF": "task closed without proof",
    "BROKEN_PROMISE": "promise not kept",
    "LEDGER_TAMPERED": "the ledger was tampered with",
    "NEEDS_OPERATOR": "needs you",
    "OVERDUE_REVIEW": "review overdue",
    "NO_KPIS": "no KPIs",
}


def title(code: str) -> str:
    return _TITLES.get(code) or code.lower().replace("_", " ")


def name(incident: Incident) -> str:
    owner = incident.hypothesis or (f"agent {incident.agent}" if incident.agent else "ledger")
    return f"#{incident.id} {one_line(owner, 60)}"


def headline(incidents: Sequence[Incident]) -> str:
    codes = Counter(incident.code for incident in incidents)
    if len(incidents) == 1:
        return title(incidents[0].code)
    if codes.keys() == {"EVIDENCE_FAILED"}:
        return f"{len(incidents):,} claims failed their checks"
    return counted(len(incidents), "new incident")


def in_full(incident: Incident, *, titled: bool = False) -> str:
    lines = [name(incident) + (f": {title(incident.code)}" if titled else "")]
    if incident.expected:
        lines += [f"Claimed: {one_line(incident.claim, 160)}"] if incident.claim else []
        lines += [f"Expected: {one_line(incident.expected, 220)}", f"Observed: {one_line(incident.observed, 220)}"]
    else:
        lines.append(one_line(incident.detail, 3000 if incident.request else 700))
    if incident.code == "LEDGER_TAMPERED":
        lines.append("Re-check: leadline ledger verify")
    elif incident.code in ENDED_BY_ACKNOWLEDGING:
        lines.append(f"More: /planner {'claims' if incident.code == 'FALSE_CLAIM' else 'promises'}")
    elif incident.expected:
        lines.append(f"Re-check: /planner recheck {incident.id}")
    return "\n".join(lines)


def in_brief(incident: Incident) -> str:
    fact = f"{one_line(incident.claim, 40)} → {incident.observed}" if incident.claim else incident.detail
    return f"{name(incident)}: {one_line(fact, 90)}"


def listing(incidents: Sequence[Incident]) -> list[str]:
    """Paragraphs: the first few in full, some more in brief, and the rest as a number."""
    mixed = len({incident.code for incident in incidents}) > 1
    paragraphs = [in_full(incident, titled=mixed) for incident in incidents[:_IN_FULL]]
    if rest := incidents[_IN_FULL:]:
        paragraphs.append(brief_listing(rest))
    return paragraphs


def brief_listing(incidents: Sequence[Incident]) -> str:
    return capped([in_brief(incident) for incident in incidents], _IN_BRIEF, "/planner incidents")


def capped(lines: Sequence[str], most: int, where: str = "") -> str:
    more = [f"…and {len(lines) - most:,} more" + (f": {where}" if where else "")] if len(lines) > most else []
    return "\n".join([*lines[:most], *more])


def alert_buttons(alert: int, incidents: Sequence[Incident]) -> tuple[tuple[Button, ...], ...]:
    decide = ((Button("Acknowledge", f"ack:{alert}"), Button("Snooze", f"snooze:{alert}")),)
    if len(incidents) == 1 and incidents[0].code == "FALSE_CLAIM":
        return decide + false_alarm_buttons(incidents[0].subject.removeprefix("reply "))
    if all(incident.code in ("NEEDS_OPERATOR", *ENDED_BY_ACKNOWLEDGING) for incident in incidents):
        return decide
    return (*decide, (Button("Re-check now", f"recheck:{alert}"),))


def false_alarm_buttons(reply: str) -> tuple[tuple[Button, ...], ...]:
    return ((Button("False alarm", f"alarm:{reply}"),),)


def request_buttons(incident: Incident) -> tuple[tuple[Button, ...], ...]:
    return ((Button("Approve", f"approve:{incident.id}"), Button("Reject", f"reject:{incident.id}")),)


def summary(incident: Incident) -> Json:
    public = {"id", "code", "severity", "state", "hypothesis", "agent", "detail", "claim", "expected", "observed"}
    return incident.model_dump(mode="json", include=public | {"opened_at", "resolved_at", "resolution", "decided_by"})
