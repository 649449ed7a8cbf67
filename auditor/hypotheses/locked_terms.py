"""Keeps the agent from loosening its own terms, and turns such a change into a request for an operator."""

from datetime import datetime

from leadline.auditor.auditor import Auditor, find_hypothesis
from leadline.auditor.hypotheses.tracked_evidence import Pinned
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.incident import ApprovalRequest, Incident
from leadline.bridges.base.clock import stamp
from leadline.bridges.base.document import Json
from leadline.bridges.base.text import safe_line


def split_locked(
    hypothesis: Hypothesis, fields: Json, acceptance: list[Pinned] | None
) -> tuple[Json, ApprovalRequest | None]:
    """Returns the fields that may be set now, and a request for the rest. `acceptance` is the whole new list."""
    allowed, request = dict(fields), ApprovalRequest()
    if acceptance is not None:
        dropped = (piece for piece in hypothesis.acceptance if not any(check.restates(piece) for check in acceptance))
        request.remove_acceptance = [piece.id for piece in dropped]
    falsifier = fields.get("falsifier", hypothesis.falsifier)
    if hypothesis.has_failed and hypothesis.falsifier and falsifier != hypothesis.falsifier:
        request.fields["falsifier"] = allowed.pop("falsifier")
    deadline = fields.get("deadline", hypothesis.deadline)
    if hypothesis.has_failed and hypothesis.deadline and (deadline is None or deadline > hypothesis.deadline):
        del allowed["deadline"]
        request.fields |= {"reviewBy": allowed.pop("review_by"), "deadline": deadline and stamp(deadline)}
    return allowed, request if request.remove_acceptance or request.fields else None


def ask_operator(tx: Transaction, auditor: Auditor, hypothesis: Hypothesis, request: ApprovalRequest) -> str:
    """Opens a request, unless the same one is open. Returns what to tell the agent."""
    earlier = [incident for incident in tx.incidents.live(hypothesis=hypothesis.id) if incident.request]
    incident = next((incident for incident in earlier if incident.request == request), None)
    if not incident:
        # A request is never edited: its buttons must grant what its message showed.
        for superseded in earlier:
            transitions.resolve(tx, superseded, "replaced by a newer request")
        finding = Finding("NEEDS_OPERATOR", Severity.WARNING, _describe(hypothesis, request), hypothesis.id, "request")
        incident = transitions.open_standalone(tx, finding, hypothesis.agent, request=request)
        announcements.ask_now(tx, auditor, incident)
    asked = f"request #{incident.id} asks the operator to {_changes_asked(hypothesis, request)}"
    advice = 'Until it is approved the old terms hold. To add a check without dropping one, send "addAcceptance".'
    return f"Not changed, because it is locked: {asked}. {advice}"


def grant(tx: Transaction, incident: Incident, actor: str) -> None:
    assert incident.request
    assert incident.hypothesis
    hypothesis, request = find_hypothesis(tx, incident.hypothesis), incident.request
    event = events.Unlocked(request=incident.id, granted=_changes_asked(hypothesis, request))
    hypothesis.tracked = [piece for piece in hypothesis.tracked if piece.id not in request.remove_acceptance]
    hypothesis.falsifier = request.fields.get("falsifier", hypothesis.falsifier)
    if "deadline" in request.fields:
        event.deadline_moved_from, hypothesis.review_by = hypothesis.review_by, request.fields["reviewBy"]
        hypothesis.deadline = datetime.fromisoformat(request.fields["deadline"]) if request.fields["deadline"] else None
    tx.hypotheses.save(hypothesis, event, actor=actor)


def _changes_asked(hypothesis: Hypothesis, request: ApprovalRequest) -> str:
    dropped = [piece for piece in hypothesis.acceptance if piece.id in request.remove_acceptance]
    changes = [f"drop the acceptance check {piece.terms}" for piece in dropped]
    if "falsifier" in request.fields:
        old, new = (safe_line(text or "", 300) for text in (hypothesis.falsifier, request.fields["falsifier"]))
        changes.append(f'change the falsifier from "{old}" to "{new}"')
    if "deadline" in request.fields:
        changes.append(f"move the deadline from {hypothesis.review_by} to {request.fields['reviewBy'] or 'never'}")
    return "; ".join(changes)


def _describe(hypothesis: Hypothesis, request: ApprovalRequest) -> str:
    kept = [piece.terms for piece in hypothesis.acceptance if piece.id not in request.remove_acceptance]
    left = f" That would leave {'; '.join(kept) or 'no acceptance check'}." if request.remove_acceptance else ""
    return f"The agent asks to {_changes_asked(hypothesis, request)}.{left}"
