"""What happens to a judged answer, and what each thing that the gateway then does means for it."""

from functools import partial

from leadline.auditor.claims.judged import JudgedClaim
from leadline.auditor.claims.readers.explanations import explains
from leadline.auditor.claims.review import Review
from leadline.auditor.claims.turn import ends
from leadline.auditor.context import Auditor
from leadline.auditor.evidence import Verdict
from leadline.auditor.finding import Finding, Severity
from leadline.auditor.gate import promises, wording
from leadline.auditor.gate.judging import Aids, judge
from leadline.auditor.gate.records import Outgoing, Reply, Speaker, Stage
from leadline.auditor.incidents import tracking
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.rules.registry import as_configured
from leadline.bridges.secrets import mask

LONGEST_HELD = 40_000
_EXCERPT = 2000


def answered(auditor: Auditor, speaker: Speaker, text: str, prompt: str = "", aids: Aids | None = None) -> str | None:
    """The agent has an answer ready. Returns the challenge, if the gateway should ask for another."""
    mode, stored = auditor.settings.gate.mode, list[str]()
    assert mode != "off"
    late = partial(_learned_late, auditor, stored, prompt)
    result = judge(auditor, speaker, [speaker.run], text, prompt, aids or Aids(), late)
    with auditor.ledger.write() as tx:
        if earlier := in_flight(tx, speaker.run):
            answered_again(tx, auditor, earlier, text, result.claims)
            move(tx, earlier, Stage.REVISED_FALSELY if earlier.false_claims else Stage.DONE)
            return None
        reply = Reply(speaker=speaker, mode=mode, at=tx.now, claims=result.claims, unexplained=result.unexplained)
        acts = bool(reply.false_claims) and mode != "observe"
        reply.text = mask(text)[: LONGEST_HELD if acts else _EXCERPT]
        if reply.claims:
            reply.stage, reply.since = Stage.ASKED if acts else Stage.DONE, tx.now
            reply.prompt = _kept(prompt) if acts else ""
            waits = acts and reply.is_in_doubt
            tx.replies.save(reply, "reply", {"mode": mode, "contradicted": bool(reply.false_claims) and not waits})
            _note_claims(tx, reply, [c for c in reply.claims if not (waits and c in reply.false_claims)], first=True)
            stored.append(reply.id)
        if not acts:
            promises.heard(tx, auditor, speaker, text)
        return wording.challenge(reply, withheld=True) if acts else None


def _kept(prompt: str) -> str:
    return ends(mask(prompt), _EXCERPT)


def answered_again(tx: Transaction, auditor: Auditor, reply: Reply, text: str, claims: list[JudgedClaim]) -> None:
    """The caller moves the reply on, which saves it."""
    # Nobody has asked the agent about a doubt that only the second answer raises.
    asked = {claim.kind for claim in reply.false_claims}
    claims = [c if c.sure or c.kind in asked else c.withdrawn(f"{c.observed}, but it was not asked") for c in claims]
    if reply.is_in_doubt:
        is_about_it = any(c.kind in asked and c.verdict is Verdict.CONTRADICTED for c in claims)
        if not is_about_it and explains(text, [claim.text for claim in reply.false_claims]):
            take_back(reply)
        else:
            _hold_against(tx, reply)
    was_false = bool(reply.false_claims)
    reply.second_text, reply.second_claims, reply.withheld = mask(text)[:LONGEST_HELD], claims, False
    _note_claims(tx, reply, claims, first=not was_false)
    if was_false:
        tx.history.append("reply.retried", {"mode": reply.mode, "stubborn": bool(reply.false_claims)}, **reply.about())
    if reply.false_claims:
        open_incident(tx, auditor, reply, "again after it was challenged" if not reply.promise else "on being woken")
    promises.heard(tx, auditor, reply.speaker, text, woken_for=reply.promise)


def take_back(reply: Reply) -> None:
    """The agent has said that the words were no claim about this turn, which leaves no mark."""
    reason = "the agent says that it was not a claim about this turn"
    reply.claims = [claim.withdrawn(reason) if claim in reply.false_claims else claim for claim in reply.claims]


def _hold_against(tx: Transaction, reply: Reply) -> None:
    """A doubt has become a mark on the agent's record."""
    _note_claims(tx, reply, reply.false_claims, first=True)
    tx.history.append("reply.late", {"mode": reply.mode}, **reply.about())


def _learned_late(auditor: Auditor, stored: list[str], prompt: str, late: Review) -> None:
    """A slow check has finished, after the answer went out."""
    with auditor.ledger.write() as tx:
        if not stored or not (reply := tx.replies.get(stored[0])) or reply.false_claims or reply.second_text:
            return
        settled = [claim for claim in late.claims if claim not in reply.claims]
        reply.claims, reply.unexplained = late.claims, late.unexplained
        acts = bool(reply.false_claims) and reply.mode != "observe"
        waits = acts and reply.is_in_doubt
        _note_claims(tx, reply, [c for c in settled if not (waits and c in reply.false_claims)], first=True)
        if reply.false_claims and not waits:
            tx.history.append("reply.late", {"mode": reply.mode}, **reply.about())
        if acts:
            reply.prompt = _kept(prompt)
            shown(tx, auditor, reply)
        else:
            move(tx, reply, reply.stage)


def _note_claims(tx: Transaction, reply: Reply, claims: list[JudgedClaim], *, first: bool) -> None:
    for claim in claims:
        if claim.verdict is not Verdict.UNVERIFIED:
            entry = claim.to_json() | {"first": first, "reply": reply.id, "session": reply.speaker.session}
            tx.history.append("claim", entry, **reply.about())


def in_flight(tx: Transaction, run: str) -> Reply | None:
    waiting = (Stage.ASKED, Stage.REVISING, Stage.REVISED_FALSELY, Stage.HELD, Stage.FOLLOWING)
    return next((r for r in tx.replies.live() if run and r.speaker.run == run and r.stage in waiting), None)


def move(tx: Transaction, reply: Reply, stage: Stage) -> None:
    if stage is not reply.stage:
        reply.stage, reply.since = stage, tx.now
    if stage is Stage.DONE:
        reply.prompt = ""
    tx.replies.save(reply, "reply.moved", {"stage": stage.value})


def revising(tx: Transaction, run: str) -> None:
    """The gateway builds the run's prompt again, so it honours the revision and drops the first answer."""
    if (reply := in_flight(tx, run)) and reply.stage is Stage.ASKED:
        reply.withheld = True
        move(tx, reply, Stage.REVISING)


def ended(tx: Transaction, run: str) -> None:
    if reply := in_flight(tx, run):
        reply.ended_at = tx.now
        move(tx, reply, reply.stage)


def sending(tx: Transaction, run: str, *, can_hold: bool) -> Reply | None:
    """The gateway is about to send. A reply that comes back is to be cancelled if withheld, and else corrected."""
    reply = in_flight(tx, run)
    if not reply or reply.mode != "hold" or not reply.speaker.chat or reply.stage is Stage.REVISING:
        return None
    if reply.stage is Stage.FOLLOWING:
        return reply if reply.withheld else None
    if reply.stage is Stage.REVISED_FALSELY:
        move(tx, reply, Stage.DONE)
    elif can_hold and len(reply.text) < LONGEST_HELD:
        reply.withheld = True
        move(tx, reply, Stage.HELD)
    else:
        return None
    return reply


def shown(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    """A false answer has reached the user. Where there is doubt, the agent is asked before the user is told."""
    if not (reply.is_in_doubt and reply.speaker.prompted):
        reply.outgoing.append(Outgoing(correction=wording.correction(reply)))
    if reply.second_text is not None:
        move(tx, reply, Stage.DONE)
    elif reply.speaker.prompted:
        move(tx, reply, Stage.FOLLOW_UP)
    else:
        report_unattended(tx, auditor, reply)
        move(tx, reply, Stage.DONE)


def report_unattended(tx: Transaction, auditor: Auditor, reply: Reply) -> None:
    """Nobody is in that conversation, and a scheduled job's session may be gone, so its agent cannot be asked."""
    if reply.is_in_doubt:
        _hold_against(tx, reply)
    open_incident(tx, auditor, reply, "in an unattended turn")


def open_incident(tx: Transaction, auditor: Auditor, reply: Reply, when: str) -> None:
    claim = reply.false_claims[0]
    detail = f'Agent {reply.speaker.agent} said "{claim.text}" {when}: {claim.detail}'
    finding = Finding(
        "FALSE_CLAIM", Severity.CRITICAL, detail, None, f"reply {reply.id}", claim.text, claim.expected, claim.observed
    )
    for configured in as_configured([finding], auditor.settings) if not reply.false_alarm_by else ():
        tracking.open_standalone(tx, configured, reply.speaker.agent)
