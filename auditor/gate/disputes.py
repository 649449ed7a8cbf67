"""Records that an operator found the gate wrong about a reply."""

from leadline.auditor.incidents import transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.text import one_line


def mark_false_alarm(tx: Transaction, reply_id: str, actor: str) -> str:
    """Marks a reply as true after all. `reply_id` may also be `#` and the number of its incident."""
    alerted = tx.incidents.get(reply_id[1:]) if reply_id.startswith("#") else None
    reply = tx.replies.get(alerted.subject.removeprefix("reply ") if alerted else reply_id.lower().lstrip("r"))
    if not reply or not reply.held_against:
        raise NotFoundError(f"The gate objected to no reply {one_line(reply_id, 20)}. /planner claims lists them.")
    if reply.false_alarm_by:
        raise LeadlineError(f"Already marked as a false alarm, by {reply.false_alarm_by}.")
    reply.false_alarm_by = actor
    tx.replies.save(reply, events.ReplyDisputed(mode=reply.mode, reply=reply.id), actor=actor)
    for incident in tx.incidents.live(subject=f"reply {reply.id}"):
        transitions.resolve(tx, incident, "a false alarm", actor)
    return "Marked as a false alarm"
