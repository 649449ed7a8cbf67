"""Writes incidents as text that is short enough for a phone."""

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo

from leadline.auditor.records.evidence import VERDICT_MARKS, Outcome
from leadline.auditor.records.host_names import host_id, with_host
from leadline.auditor.records.hypothesis import TrackedEvidence
from leadline.auditor.records.incident import FORGOTTEN_WORK, OF_JOBS, WITHHELD, Incident
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import counted, local_time, one_line
from leadline.bridges.channels.channel import Button

_IN_FULL = 3
_IN_BRIEF = 7
_TITLES = {
    "EVIDENCE_FAILED": "evidence failed",
    "FALSE_CLAIM": "false claim in a reply",
    "CLOSED_WITHOUT_PROOF": "task closed without proof",
    "BROKEN_PROMISE": "promise not kept",
    "JOB_STOPPED_WORKING": "a job has stopped doing its work",
    "JOB_NOT_DELIVERED": "a job's report was not delivered",
    "LEDGER_TAMPERED": "the ledger was tampered with",
    "NEEDS_OPERATOR": "needs you",
    "OVERDUE_REVIEW": "review overdue",
    "NO_KPIS": "nothing is measured",
}
_WHAT_TO_DO = {
    "FALSE_CLAIM": "Do not count on that work. If it was done after all: /planner false-alarm #{id}",
    "BROKEN_PROMISE": "Ask the agent for it in that chat. Then: /planner ack {id}",
    "JOB_STOPPED_WORKING": "Look at the job's last runs. If the change is meant: /planner close {id}",
    "JOB_NOT_DELIVERED": "Check where the job is set to deliver. This ends when a report arrives.",
}


def title(code: str) -> str:
    return _TITLES.get(code) or code.lower().replace("_", " ")


def name(incident: Incident) -> str:
    owner = incident.hypothesis or (f"agent {incident.agent}" if incident.agent else "ledger")
    owner = FORGOTTEN_WORK if incident.subject == FORGOTTEN_WORK else owner
    return f"#{incident.id} {with_host(one_line(owner, 60), incident.host)}"


def headline(incidents: Sequence[Incident]) -> str:
    codes = Counter(incident.code for incident in incidents)
    if len(incidents) == 1:
        return title(incidents[0].code)
    if codes.keys() == {"EVIDENCE_FAILED"}:
        return f"{len(incidents):,} claims failed their checks"
    return counted(len(incidents), "new incident")


def in_full(incident: Incident, zone: tzinfo, *, titled: bool = False) -> str:
    lines = [name(incident) + (f": {title(incident.code)}" if titled else "")]
    when = local_time(incident.opened_at, zone)
    if incident.is_withheld:
        return "\n".join([*lines, f"{when}. {WITHHELD} There: /planner show {incident.id}"])
    if to_do := _WHAT_TO_DO.get(incident.code):
        lines.append(f"In {incident.place}, {when}" if incident.place else when)
        lines += _account(incident)
        return "\n".join(lines + [to_do.format(id=incident.id)] * incident.is_open)
    if incident.expected:
        lines += [f"Claimed: {one_line(incident.claim, 160)}"] if incident.claim else []
        seen = f"{one_line(incident.observed, 220)} ({local_time(incident.observed_at or incident.opened_at, zone)})"
        lines += [f"Expected: {one_line(incident.expected, 220)}", f"Observed: {seen}"]
    else:
        lines.append(one_line(incident.detail, 3000 if incident.request else 700))
    if incident.code == "LEDGER_TAMPERED":
        lines.append("Re-check: leadline ledger verify")
    elif incident.expected:
        lines.append(f"Re-check: /planner recheck {incident.id}")
    return "\n".join(lines)


def _account(incident: Incident) -> list[str]:
    if incident.code in OF_JOBS:
        return [one_line(incident.detail, 400)]
    due = [f"Due: {incident.expected}"] if incident.code == "BROKEN_PROMISE" else []
    return [f'It said: "{one_line(incident.claim, 160)}"', *due, f"What happened: {one_line(incident.observed, 220)}"]


def in_brief(incident: Incident) -> str:
    if incident.is_withheld:
        return f"{name(incident)}: {title(incident.code)}, in another conversation"
    if incident.code in _WHAT_TO_DO:
        quote = f': "{one_line(incident.claim, 50)}"' if incident.claim else ""
        return f"{name(incident)}{incident.place and f', in {incident.place}'}: {title(incident.code)}{quote}"
    if not incident.claim:
        return f"{name(incident)}: {one_line(incident.detail, 100)}"
    # "Nothing there" says little without what was expected.
    wanted = f"expected {one_line(incident.expected, 70)}, " if len(incident.observed.split()) < 4 else ""
    return f'{name(incident)}: "{one_line(incident.claim, 40)}": {wanted}found {one_line(incident.observed, 60)}'


def listing(incidents: Sequence[Incident], zone: tzinfo) -> list[str]:
    """Returns paragraphs: the first few incidents in full, some more in brief, and the rest as a number."""
    mixed = len(incidents) > 1 and any(incident.code != "EVIDENCE_FAILED" for incident in incidents)
    paragraphs = [in_full(incident, zone, titled=mixed) for incident in incidents[:_IN_FULL]]
    if rest := incidents[_IN_FULL:]:
        paragraphs.append(brief_listing(rest))
    return paragraphs


def brief_listing(incidents: Sequence[Incident]) -> str:
    return capped([in_brief(incident) for incident in incidents], _IN_BRIEF, "/planner incidents")


def open_count(count: int, *, is_critical: bool) -> str:
    return f"{'🔴' if is_critical else '🟡'} {counted(count, 'open incident')}"


def capped(lines: Sequence[str], most: int, where: str = "") -> str:
    more = [f"…and {len(lines) - most:,} more" + (f": {where}" if where else "")] if len(lines) > most else []
    return "\n".join([*lines[:most], *more])


def alert_buttons(alert: int, incidents: Sequence[Incident]) -> tuple[tuple[Button, ...], ...]:
    decide: tuple[tuple[Button, ...], ...] = (
        (Button("Acknowledge", f"ack:{alert}"), Button("Snooze", f"snooze:{alert}")),
    )
    for incident in [one for one in incidents[: _IN_FULL + _IN_BRIEF] if one.code == "FALSE_CLAIM"]:
        # Nobody should call false what they have not read.
        if incident.is_withheld:
            continue
        which = f" #{incident.id}" if len(incidents) > 1 else ""
        decide += false_alarm_buttons(incident.subject.removeprefix("reply "), which)
    if all(incident.code == "NEEDS_OPERATOR" or incident.code in _WHAT_TO_DO for incident in incidents):
        return decide
    return (*decide, (Button("Re-check now", f"recheck:{alert}"),))


def false_alarm_buttons(reply: str, which: str = "") -> tuple[tuple[Button, ...], ...]:
    return ((Button(f"False alarm{which}", f"{'dispute' if which else 'alarm'}:{reply}"),),)


def request_buttons(incident: Incident) -> tuple[tuple[Button, ...], ...]:
    return ((Button("Approve", f"approve:{incident.id}"), Button("Reject", f"reject:{incident.id}")),)


def summary(incident: Incident) -> Json:
    public = {"id", "code", "severity", "state", "hypothesis", "agent", "detail", "claim", "expected", "observed"}
    public |= {"place", "turn", "opened_at", "resolved_at", "resolution", "decided_by"}
    seen = stamp(incident.observed_at or incident.opened_at)
    return incident.model_dump(mode="json", include=public) | {"observedAt": seen, "host": host_id(incident.host)}


def verdict_line(piece: TrackedEvidence, outcome: Outcome | None) -> str:
    if not outcome:
        return f"⏳ {piece.short_label}: pending"
    return f"{VERDICT_MARKS[outcome.verdict]} {piece.short_label}: {one_line(outcome.detail, 220)}"
