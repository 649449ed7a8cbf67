"""Opens the gate's incidents, which alert at once and do not wait for an audit."""

from datetime import datetime, timedelta

from leadline.auditor.auditor import Auditor
from leadline.auditor.gate import wording
from leadline.auditor.incidents import announcements, transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.finding import Finding, Severity
from leadline.auditor.records.incident import Incident
from leadline.auditor.records.reply import Reply, Speaker
from leadline.auditor.rules.registry import as_configured

_DUE, _LAST = "gateAlertDue", "gateAlertAt"
# Incidents that open closer together than this share an alert.
_GAP = timedelta(seconds=10)


def raise_for(tx: Transaction, auditor: Auditor, speaker: Speaker, finding: Finding) -> Incident | None:
    if auditor.settings.gate.mode not in ("correct", "hold"):
        return None
    for configured in as_configured([finding], auditor.settings):
        tx.meta.set(_DUE, True)
        turn = tx.turns.of(speaker) if speaker.run else tx.turns.latest_of_job(speaker.job) if speaker.job else None
        return transitions.open_standalone(
            tx,
            configured,
            speaker.agent,
            circle=speaker.circle,
            host=speaker.host,
            place=speaker.place,
            turn=turn.number if turn else None,
        )
    return None


def false_claim(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    """Opens an incident for a false reply, unless it has one. The caller saves the reply."""
    if reply.incident or reply.false_alarm_by or not reply.held_against:
        return
    claim, speaker = reply.held_against[0], reply.speaker
    if speaker.job and (known := _same_in_an_earlier_run(tx, reply)):
        reply.incident = known.id
        return
    reason = wording.reason(claim)
    again = " after it was challenged" if reply.second_text is not None and reply.false_claims else ""
    detail = f'Agent {speaker.agent} said "{claim.text}"{again and " again"}{again}: {reason}'
    subject = f"reply {reply.id}"
    finding = Finding("FALSE_CLAIM", Severity.CRITICAL, detail, None, subject, claim.text, claim.expected, reason)
    reply.incident = incident.id if (incident := raise_for(tx, auditor, speaker, finding)) else None


def _same_in_an_earlier_run(tx: Transaction, reply: Reply) -> Incident | None:
    """Finds the incident of an earlier run, since a frequent job would otherwise alert every few minutes."""
    for incident in tx.incidents.live(code="FALSE_CLAIM", agent=reply.speaker.agent):
        earlier = tx.replies.readable(incident.subject.removeprefix("reply "))
        kinds = {claim.kind for claim in earlier.held_against} if earlier else set()
        if earlier and earlier.speaker.job == reply.speaker.job and reply.held_against[0].kind in kinds:
            return incident
    return None


def is_due(tx: Transaction, *, may_wait: bool) -> bool:
    last = tx.meta.get(_LAST) if may_wait else None
    return bool(tx.meta.get(_DUE)) and (not last or abs(tx.now - datetime.fromisoformat(last)) >= _GAP)


def alert(tx: Transaction, auditor: Auditor) -> None:
    tx.meta.pop(_DUE)
    tx.meta.set(_LAST, tx.now.isoformat())
    announcements.announce(tx, auditor)
