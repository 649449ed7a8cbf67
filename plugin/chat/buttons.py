"""Handles button presses. The host passes on any allowed user's press, repeats too, so both are checked here."""

import re

from leadline.auditor.decisions import Decisions, IncidentChoice, undecided_alert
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
                incidents = undecided_alert(tx, int(pressed[2]))
            return PressReply(mask(recheck(app, incidents, sender, app.auditor.alert_sight)))
        decisions = Decisions(app.auditor, operator, app.auditor.alert_sight)
        # One false alarm among several incidents leaves the others' buttons in place.
        return PressReply(mask(_decide(decisions, pressed[1], pressed[2])), decided=pressed[1] != "dispute")
    except LeadlineError as error:
        return PressReply(mask(str(error)))


def _decide(decisions: Decisions, verb: str, number: str) -> str:
    if verb in ("alarm", "dispute"):
        return decisions.false_alarm(number)
    if verb in ("approve", "reject"):
        return decisions.answer(number, approve=verb == "approve")
    alert = IncidentChoice(alert=int(number))
    return decisions.acknowledge(alert) if verb == "ack" else decisions.snooze(alert)
