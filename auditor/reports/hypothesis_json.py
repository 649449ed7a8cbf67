"""Hypotheses as JSON, in the shapes that Barnacle had, with Leadline's additions."""

from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.hypotheses.updates import Recorded
from leadline.auditor.ledger import pages
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Outcome, Verdict
from leadline.auditor.records.finding import Finding
from leadline.auditor.records.hypothesis import Hypothesis, Kpi, TrackedEvidence
from leadline.auditor.reports import ranks
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json

_SERIES_POINTS = 500
_FIELDS = {
    *("id", "agent", "goal", "hypothesis", "test", "falsifier", "phase", "next_action", "review_by", "limitations"),
    *("outcome", "outcome_reached", "tasks", "job", "conclusion", "created_at", "updated_at"),
}


def verdict_json(outcome: Outcome | None) -> Json:
    if not outcome:
        return {"verdict": "pending", "detail": "its check has not finished"}
    extras = outcome.model_dump(mode="json", include={"weakened", "flaky"}, exclude_defaults=True)
    return {"verdict": outcome.verdict.value, "detail": outcome.detail} | extras


def evidence_json(piece: TrackedEvidence) -> Json:
    holds = piece.verdict is Verdict.VERIFIED
    view = {"id": piece.id} | piece.evidence.to_json(compact=True) | verdict_json(piece.outcome)
    verified_at = stamp(piece.verified_at) if piece.verified_at else None
    view |= {"verified": holds, "verifiedAt": verified_at, "verifyError": None if holds else view["detail"]}
    optional = {"withdrawn": piece.withdrawn, "passedWhenDeclared": piece.passed_at_start}
    if piece.receipt and not holds:
        optional["receipt"] = piece.receipt
    return view | {key: value for key, value in optional.items() if value}


def project_json(tx: Transaction, hypothesis: Hypothesis, recent: int | None = None) -> Json:
    """Returns a hypothesis as JSON. `recent` limits each list that grows, to spare a model's context."""
    action = hypothesis.last_action
    log = [entry.event.line for entry in tx.history.of(hypothesis.id, events.Logged, last=recent)]
    project = (hypothesis.source.extra if hypothesis.source else {}) | {"id": hypothesis.id, "status": ""}
    project |= hypothesis.model_dump(mode="json", include=_FIELDS)
    cited = {"evidence": list(map(evidence_json, hypothesis.cited))}
    project |= {
        "status": hypothesis.shown_status,
        "kpis": [_kpi_json(tx, hypothesis, kpi, recent) for kpi in hypothesis.kpis],
        "acceptance": [evidence_json(piece) for piece in hypothesis.acceptance],
        "lastAction": action and action.model_dump(mode="json", exclude={"number"}) | cited,
        "earlierEvidence": [evidence_json(piece) | {"claim": piece.claim} for piece in hypothesis.earlier],
        "log": log,
        "verifications": _verifications(tx, hypothesis, recent and 3),
    }
    if recent and (omitted := hypothesis.log_entries - len(log)) > 0:
        project["logOmitted"] = omitted
    return project


def _kpi_json(tx: Transaction, hypothesis: Hypothesis, kpi: Kpi, recent: int | None) -> Json:
    piece = next((piece for piece in hypothesis.tracked if piece.role == "kpi" and piece.claim == kpi.name), None)
    if not piece:
        return kpi.to_json()
    points = [e for e in tx.history.of(hypothesis.id, events.Measured, last=_SERIES_POINTS) if e.event.kpi == kpi.name]
    series = [{"at": entry.at, "value": entry.event.value} for entry in points[-(recent or _SERIES_POINTS) :]]
    return kpi.to_json() | {"check": evidence_json(piece), "series": series}


def _verifications(tx: Transaction, hypothesis: Hypothesis, recent: int | None) -> list[Json]:
    """Lists one entry for each change of a verdict, after any that Barnacle made in its own audits."""
    imports = tx.history.of(hypothesis.id, events.Imported, last=1) if hypothesis.source and not recent else []
    inherited = imports[0].event.file.get("verifications") if imports else None
    return (inherited if isinstance(inherited, list) else []) + [
        {
            "date": entry.at,
            "passed": int(entry.event.verdict is Verdict.VERIFIED),
            "failed": int(entry.event.verdict is Verdict.CONTRADICTED),
            "details": [f"{entry.event.evidence}: {entry.event.verdict}: {entry.event.observed}"],
        }
        for entry in tx.history.of(hypothesis.id, events.VerdictChanged, last=recent)
    ]


def recorded(auditor: Auditor, result: Recorded, recent: int | None = None) -> Json:
    with auditor.ledger.read() as tx:
        hypothesis = find_hypothesis(tx, result.id)
        checked = (piece for piece in hypothesis.tracked if piece.id in result.checked)
        evidence = [
            {"id": p.id, "kind": p.evidence.kind, "value": p.evidence.value} | verdict_json(p.outcome) for p in checked
        ]
        return {"evidence": evidence, "pushback": result.pushback, "project": project_json(tx, hypothesis, recent)}


def get(auditor: Auditor, name: str, recent: int | None = None) -> Json:
    with auditor.ledger.read() as tx:
        hypothesis = find_hypothesis(tx, name)
        findings = ranks.findings_of(hypothesis, tx.incidents.live(hypothesis=hypothesis.id), auditor.settings, tx.now)
        ask = ['Its last task was closed with proof. Use "conclude".'] if hypothesis.awaits_conclusion else []
        return {"project": project_json(tx, hypothesis, recent), "issues": list(map(str, findings)), "pushback": ask}


def history(auditor: Auditor, name: str) -> list[Json]:
    with auditor.ledger.read() as tx:
        return [entry.to_json() for entry in tx.history.of(find_hypothesis(tx, name).id, events.Event)]


def survey(
    auditor: Auditor, *, archived: bool = False, search: str | None = None
) -> list[tuple[Hypothesis, list[Finding]]]:
    """Returns hypotheses with their findings. A search looks through archived work too."""
    with auditor.ledger.read() as tx:
        if search:
            hypotheses = tx.hypotheses.each(pages.matching_hypotheses(tx, search))
        else:
            hypotheses = tx.hypotheses.all() if archived else tx.hypotheses.live()
        incidents = ranks.by_hypothesis(tx.incidents.live())
    return [(h, ranks.findings_of(h, incidents.get(h.id, []), auditor.settings, tx.now)) for h in hypotheses]


def row_json(hypothesis: Hypothesis, findings: list[Finding]) -> Json:
    return {
        "id": hypothesis.id,
        "goal": hypothesis.goal,
        "hypothesis": hypothesis.hypothesis,
        "phase": hypothesis.phase,
        "nextAction": hypothesis.next_action,
        "updatedAt": stamp(hypothesis.updated_at),
        "issueCount": len(findings),
        "status": hypothesis.shown_status,
    }
