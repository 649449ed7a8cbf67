"""`/planner show`, and the list of incidents."""

from datetime import tzinfo

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.decisions import find_incident
from leadline.auditor.incidents import wording
from leadline.auditor.incidents.wording import verdict_line
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Hypothesis, TrackedEvidence
from leadline.auditor.records.incident import Incident, IncidentState
from leadline.auditor.reports import ranks
from leadline.auditor.reports.trends import sparkline
from leadline.bridges.base.durations import duration
from leadline.bridges.base.errors import NotFoundError
from leadline.bridges.base.text import counted, local_time, one_line
from leadline.plugin.app.app import App
from leadline.plugin.chat import tasks
from leadline.plugin.chat.overview import MARKS, mark

_PAGE = 15


def show(app: App, name: str) -> str:
    with app.ledger.read() as tx:
        try:
            hypothesis = find_hypothesis(tx, name)
        except NotFoundError:
            if not name.lstrip("#").isdigit():
                raise
            incident = find_incident(tx.with_sight(None), name).seen_with(tx.sight)
            state = _state(incident, app.config.alerts.zone) if not incident.is_withheld else incident.state
            told = wording.in_full(incident, app.config.alerts.zone, titled=True)
            return f"{mark(incident.severity)} {told}\nState: {state}"
        incidents = tx.incidents.live(hypothesis=hypothesis.id)
        findings = ranks.findings_of(hypothesis, incidents, app.config, tx.now)
        group = ranks.group(ranks.rank_of(hypothesis, findings))
        head = f"{MARKS[group]} {hypothesis.id} · {hypothesis.shown_status} · {one_line(hypothesis.phase, 30)}"
        paragraphs = [
            "\n".join([head, *_facts(tx, hypothesis, app.config.alerts.zone)]),
            _findings(findings, incidents),
            _last_action(hypothesis),
            _evidence("Earlier evidence, still watched", hypothesis.earlier),
            _evidence("Acceptance", hypothesis.acceptance, unmet_is_normal=hypothesis.is_open),
            tasks.of_hypothesis(tx, hypothesis) if tx.sight is None else "",
            _kpis(tx, hypothesis),
            _log(tx, hypothesis),
        ]
    return "\n\n".join(filter(None, paragraphs))


def _facts(tx: Transaction, hypothesis: Hypothesis, zone: tzinfo) -> list[str]:
    facts = {
        "Goal": hypothesis.goal,
        "Hypothesis": hypothesis.hypothesis,
        "Test": hypothesis.test,
        "Wrong if": hypothesis.falsifier,
        "Outcome": hypothesis.outcome,
        "Limits": "; ".join(hypothesis.limitations),
        "Next": hypothesis.next_action if hypothesis.is_open else None,
        "Due": local_time(hypothesis.deadline, zone) if hypothesis.deadline else hypothesis.review_by,
    }
    if conclusion := hypothesis.conclusion:
        named = {"evidence": "by its checks", "agent": "by the agent"}
        grounds = named.get(conclusion.by, f"on the word of {conclusion.by}")
        facts[hypothesis.status.capitalize()] = grounds + (f": {conclusion.reason}" if conclusion.reason else "")
    elif hypothesis.outcome_reached:
        facts["Outcome reached"] = "so Barnacle's file says; nothing has confirmed it"
    facts["Updated"] = f"{duration(tx.now - hypothesis.updated_at)} ago, agent {hypothesis.agent}"
    return [f"{label}: {one_line(text, 200)}" for label, text in facts.items() if text]


def _findings(findings: list[Finding], incidents: list[Incident]) -> str:
    numbers = {incident.finding.key: f" (#{incident.id}, {incident.state})" for incident in incidents}
    lines = []
    for finding in findings:
        if finding.severity is not Severity.HINT:
            # The evidence itself is listed below, with what was expected and observed.
            detail = finding.evidence if finding.evidence and finding.code != "TESTS_WEAKENED" else finding.detail
            title = wording.title(finding.code).capitalize() + numbers.get(finding.key, "")
            lines.append(f"{mark(finding.severity)} {title}: {one_line(detail, 300)}")
    hints = [f"{mark(f.severity)} {f.detail}" for f in findings if f.severity is Severity.HINT]
    return "\n".join(filter(None, [wording.capped(lines, 6), *hints]))


def _last_action(hypothesis: Hypothesis) -> str:
    if not (action := hypothesis.last_action):
        return ""
    account = " → ".join(one_line(text, 160) for text in (action.description, action.result) if text)
    head = f"Last action: {account or 'not described'}"
    return _evidence(head, hypothesis.cited) or head


def _evidence(head: str, tracked: list[TrackedEvidence], *, unmet_is_normal: bool = False) -> str:
    lines = []
    for piece in tracked:
        if piece.withdrawn:
            lines.append(f"↩️ {piece.short_label}: taken back ({one_line(piece.withdrawn, 100)})")
        else:
            line = verdict_line(piece, piece.outcome) + " (it passed before the work began)" * piece.passed_at_start
            lines.append(line.replace("❌", "⬜", 1) if unmet_is_normal and line.startswith("❌") else line)
    return f"{head}\n{wording.capped(lines, 5)}" if lines else ""


def _kpis(tx: Transaction, hypothesis: Hypothesis) -> str:
    measured = {piece.claim for piece in hypothesis.tracked if piece.role == "kpi"}
    points = tx.history.of(hypothesis.id, events.Measured, last=200) if measured else []
    lines = []
    for kpi in hypothesis.kpis:
        series = [entry.event.value for entry in points if entry.event.kpi == kpi.name][-14:]
        source = f"measured {sparkline(series)}".strip() if kpi.name in measured else "the agent's figure"
        current = f"{kpi.current} ({source})" if kpi.current else "no value yet"
        lines.append(one_line(f"KPI {kpi.name}: {current}" + (f", target {kpi.target}" if kpi.target else ""), 160))
    return wording.capped(lines, 4)


def _log(tx: Transaction, hypothesis: Hypothesis) -> str:
    entries = [entry.event.line for entry in tx.history.of(hypothesis.id, events.Logged, last=3)]
    lines = []
    for entry in entries:
        result = f" → {entry['result']}" if entry.get("result") else ""
        lines.append(one_line(f"{str(entry.get('date', ''))[:10]} {entry.get('action')}{result}", 120))
    return "\n".join(["Log", *lines]) if lines else ""


def _state(incident: Incident, zone: tzinfo) -> str:
    if incident.state is IncidentState.SNOOZED and incident.remind_at:
        return f"snoozed until {incident.remind_at.astimezone(zone):%a %H:%M}"
    return incident.resolution or incident.state.value


def incidents(app: App, page: int) -> str:
    with app.ledger.read() as tx:
        found = [incident for incident in tx.incidents.live() if incident.is_open]
        found.sort(key=lambda incident: (incident.finding.order, incident.state is not IncidentState.OPEN))
    if not found:
        return "No open incidents" + ("." if tx.sight is None else " from this conversation.")
    pages = -(-len(found) // _PAGE)
    page = min(max(page, 1), pages)
    lines = [
        f"{mark(i.severity)} {wording.in_brief(i)}"
        + ("" if i.state is IncidentState.OPEN else f" ({_state(i, app.config.alerts.zone)})")
        for i in found[(page - 1) * _PAGE : page * _PAGE]
    ]
    more = [f"Next: /planner incidents {page + 1}"] if page < pages else []
    hint = "/planner show N · ack N · snooze N · close N"
    return "\n".join([counted(len(found), "open incident"), *lines, *more, "", hint])
