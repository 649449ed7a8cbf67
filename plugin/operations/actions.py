"""An operator's actions on incidents and hypotheses. Each returns what to tell them."""

from typing import Literal

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.decisions import Decisions, IncidentChoice, read_snooze
from leadline.auditor.records.hypothesis import Status
from leadline.plugin.app.app import App
from leadline.plugin.operations.rechecks import recheck
from leadline.plugin.operations.sender import Sender

IncidentAction = Literal["ack", "snooze", "recheck", "close", "accept", "approve", "reject"]
HypothesisAction = Literal["recheck", "confirm", "refute", "abandon", "reopen", "archive"]
CONCLUSIONS = {"confirm": Status.CONFIRMED, "refute": Status.REFUTED, "abandon": Status.ABANDONED}


def decisions_of(app: App, sender: Sender | None = None) -> Decisions:
    """Returns the decisions that `sender` may make. It must be an operator, and is the portal by default."""
    operator = (sender or Sender.portal()).as_operator(app.config)
    assert operator
    return Decisions(app.auditor, operator)


def on_incident(app: App, number: str, action: IncidentAction, reason: str = "") -> str:
    """Acts on one incident for the portal or the JSON API."""
    decisions, target, why = decisions_of(app), IncidentChoice(number=number), " ".join(reason.split()) or None
    match action:
        case "ack":
            return decisions.acknowledge(target)
        case "snooze":
            return decisions.snooze(target, read_snooze(why) if why else None)
        case "close":
            return decisions.close(target, why)
        case "accept":
            return decisions.accept(target, why)
        case "approve" | "reject":
            return decisions.answer(number, approve=action == "approve", reason=why)
        case "recheck":
            with app.ledger.read() as tx:
                incidents = target.find(tx)
            return recheck(app, incidents, Sender.portal(), None)


def on_hypothesis(app: App, name: str, action: HypothesisAction, reason: str = "") -> str:
    match action:
        case "reopen":
            said = decisions_of(app).reopen(name)
            with app.ledger.read() as tx:
                found = find_hypothesis(tx, name)
            if found.is_open and found.tracked:
                # So that the incidents which its conclusion ended are back at once.
                recheck(app, found.id, Sender.portal(), None)
            return said
        case "archive":
            return decisions_of(app).archive(name)
        case "recheck":
            with app.ledger.read() as tx:
                name = find_hypothesis(tx, name).id
            return recheck(app, name, Sender.portal(), None)
    return decisions_of(app).conclude(name, CONCLUSIONS[action], " ".join(reason.split()) or None)
