"""Records that an operator found the gate wrong about a reply, and excuses later claims that resemble it."""

import re
from collections.abc import Sequence

from leadline.auditor.incidents import transitions
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.reply import Reply
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.terms import terms
from leadline.bridges.base.text import one_line

_ALIKE = 0.6
_RESOLUTION = "a false alarm"


def mark_false_alarm(tx: Transaction, reply_id: str, actor: str) -> str:
    """Marks a reply as true after all."""
    reply = _objected_to(tx, reply_id)
    if reply.false_alarm_by:
        raise LeadlineError(f"Already marked as a false alarm, by {reply.false_alarm_by}.")
    reply.false_alarm_by = actor
    tx.replies.save(reply, events.ReplyDisputed(mode=reply.mode, reply=reply.id), actor=actor)
    for incident in tx.incidents.live(subject=f"reply {reply.id}"):
        transitions.resolve(tx, incident, _RESOLUTION, actor)
    return "Marked as a false alarm"


def undo_false_alarm(tx: Transaction, reply_id: str, actor: str) -> str:
    """Holds the reply against the agent again, and reopens the incident that the false alarm ended."""
    reply = _objected_to(tx, reply_id)
    if not reply.false_alarm_by:
        raise LeadlineError(f"r{reply.id} is not marked as a false alarm.")
    reply.false_alarm_by = None
    tx.replies.save(reply, events.ReplyUpheld(mode=reply.mode, reply=reply.id), actor=actor)
    for incident in tx.incidents.all(subject=f"reply {reply.id}", resolution=_RESOLUTION):
        transitions.reopen(tx, incident, actor)
    return f"Took back the false alarm on r{reply.id}"


def _objected_to(tx: Transaction, reply_id: str) -> Reply:
    """Finds a reply by its number, or by `#` and the number of its incident."""
    alerted = tx.incidents.get(reply_id[1:]) if reply_id.startswith("#") else None
    reply = tx.replies.get(alerted.subject.removeprefix("reply ") if alerted else reply_id.lower().lstrip("r"))
    if not reply or not reply.held_against:
        raise NotFoundError(f"The gate objected to no reply {one_line(reply_id, 20)}. /planner claims lists them.")
    return reply


def excused(tx: Transaction, agent: str, claims: list[JudgedClaim], unexplained: Sequence[str]) -> list[JudgedClaim]:
    """Withdraws such claims. `unexplained` are the turn's tools and scripts that no table has."""
    if all(claim.verdict is not Verdict.CONTRADICTED for claim in claims):
        return claims
    marked = [reply for reply in tx.replies.having("falseAlarmBy") if reply.speaker.agent == agent]

    def reconsidered(claim: JudgedClaim) -> JudgedClaim:
        like = next((reply for reply in marked if _is_like(claim, unexplained, reply)), None)
        return claim.withdrawn(f"it is like the false alarm r{like.id}", "disputed") if like else claim

    return [reconsidered(claim) if claim.verdict is Verdict.CONTRADICTED else claim for claim in claims]


def _is_like(claim: JudgedClaim, unexplained: Sequence[str], marked: Reply) -> bool:
    """Compares the words and the evidence, so that one false alarm does not excuse every claim of its act."""
    for old in marked.held_against:
        if old.kind != claim.kind:
            continue
        if not claim.sure and not old.sure and set(unexplained) & set(marked.unexplained):
            return True
        if _likeness(claim.text, old.text) >= _ALIKE and _likeness(claim.observed, old.observed) >= _ALIKE:
            return not claim.sure or set(re.findall(r"\d+", claim.observed)) == set(re.findall(r"\d+", old.observed))
    return False


def _likeness(one: str, other: str) -> float:
    first, second = ({term for term in terms(text) if not term.isdigit()} for text in (one, other))
    return len(first & second) / len(first | second) if first | second else float(one == other)
