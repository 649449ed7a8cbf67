"""Presses. The gateway passes on any allowed user's press, repeats too, so both are checked here."""

import re

from leadline.auditor.decisions import Decisions, Operator, find_incident
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.incident import Incident
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.channels.channel import PressReply
from leadline.plugin.app.app import App
from leadline.plugin.operations.rechecks import recheck
from leadline.plugin.operations.sender import Sender

_DATA = re.compile(r"(ack|snooze|recheck|approve|reject|alarm|dispute):(\d{1,12})")


def press(app: App, data: str, sender: Sender) -> PressReply:
    if not (operator := sender.as_operator(app.config)):
        return PressReply("Only an operator may do that.")
    try:
        if not (pressed := _DATA.fullmatch(data)):
            raise LeadlineError("That button is not one of Leadline's.")
        if pressed[1] == "recheck":
            with app.ledger.read() as tx:
                incidents = _undecided(tx, int(pressed[2]))
            return PressReply(mask(recheck(app, incidents, sender, app.auditor.alert_sight)))
        with app.ledger.write() as tx:
            # One false alarm among several incidents leaves the others' buttons in place.
            return PressReply(mask(_decide(tx, app, operator, pressed[1], pressed[2])), decided=pressed[1] != "dispute")
    except LeadlineError as error:
        return PressReply(mask(str(error)))


def _undecided(tx: Transaction, alert: int) -> list[Incident]:
    numbers, decision = tx.alerts.get(alert)
    if decision or not numbers:
        raise LeadlineError(f"Already decided: {decision}" if decision else "That alert is not known here.")
    return [find_incident(tx, number) for number in numbers]


def _decide(tx: Transaction, app: App, operator: Operator, verb: str, number: str) -> str:
    decisions = Decisions(tx, app.auditor, operator, app.auditor.alert_sight)
    if verb in ("alarm", "dispute"):
        return decisions.false_alarm(number)
    if verb in ("approve", "reject"):
        return decisions.answer(find_incident(tx, number), approve=verb == "approve")
    incidents = _undecided(tx, int(number))
    decision = decisions.acknowledge(incidents) if verb == "ack" else decisions.snooze(incidents)
    tx.alerts.decide(int(number), decision)
    return decision
