"""Records judged answers in the agent's history. A doubt is not recorded until the agent has been asked."""

from leadline.auditor.auditor import Auditor
from leadline.auditor.claims.judge_reply import Judgement
from leadline.auditor.claims.readers.explanations import explains
from leadline.auditor.gate import instant_alerts, promises, wording
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records import events
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.reply import Reply, Speaker, Stage
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import head_and_tail

LONGEST_HELD = 40_000
_EXCERPT = 2000


def first_answer(
    tx: Transaction, auditor: Auditor, speaker: Speaker, text: str, prompt: str, result: Judgement
) -> Reply:
    """Makes the record of a reply. It is stored if it has a claim, at the stage `ASKED` if it is to be challenged."""
    mode = auditor.settings.gate.mode
    assert mode != "off"
    reply = Reply(speaker=speaker, mode=mode, at=tx.now, claims=result.claims, unexplained=result.unexplained)
    acts = bool(reply.false_claims) and mode != "observe"
    reply.text = mask(text)[: LONGEST_HELD if acts else _EXCERPT]
    if reply.claims:
        reply.stage, reply.since = Stage.ASKED if acts else Stage.DONE, tx.now
        reply.prompt = _kept(prompt) if acts else ""
        waits = acts and reply.is_in_doubt
        tx.replies.save(reply, events.ReplyJudged(mode=mode, contradicted=bool(reply.false_claims) and not waits))
        _note_claims(tx, reply, [c for c in reply.claims if not (waits and c in reply.false_claims)], first=True)
    if not acts:
        promises.read_answer(tx, auditor, speaker, text, prompt)
    return reply


def second_answer(tx: Transaction, auditor: Auditor, reply: Reply, text: str, claims: list[JudgedClaim]) -> None:
    """Records the answer to a challenge. The caller advances the reply, which saves it."""
    stands = wording.is_standing_by(text)
    if stands and not reply.is_in_doubt:
        claims = reply.false_claims
    # Nobody has asked the agent about a doubt that only the second answer raises.
    asked = {claim.kind for claim in reply.false_claims}
    claims = [c if c.sure or c.kind in asked else c.withdrawn("it was not asked about this", None) for c in claims]
    if reply.is_in_doubt:
        is_about_it = any(c.kind in asked and c.verdict is Verdict.CONTRADICTED for c in claims)
        if not is_about_it and (stands or explains(text, [claim.text for claim in reply.false_claims])):
            take_back(reply)
        else:
            hold_against(tx, reply)
    was_false = bool(reply.false_claims)
    reply.second_text, reply.second_claims = mask(text)[:LONGEST_HELD], claims
    _note_claims(tx, reply, claims, first=not was_false)
    if was_false:
        tx.history.append(events.ReplyRetried(mode=reply.mode, stubborn=bool(reply.false_claims)), **reply.about())
    if reply.false_claims:
        instant_alerts.false_claim(tx, auditor, reply)
    promises.read_answer(tx, auditor, reply.speaker, text, reply.prompt, woken_for=reply.promise)


def late_verdicts(tx: Transaction, reply: Reply, prompt: str, late: Judgement) -> bool:
    """Records checks that finished after the answer went out. Returns whether to challenge the reply now."""
    settled = [claim for claim in late.claims if claim not in reply.claims]
    reply.claims, reply.unexplained = late.claims, late.unexplained
    acts = bool(reply.false_claims) and reply.mode != "observe"
    waits = acts and reply.is_in_doubt
    _note_claims(tx, reply, [c for c in settled if not (waits and c in reply.false_claims)], first=True)
    if reply.false_claims and not waits:
        tx.history.append(events.ReplyContradictedLate(mode=reply.mode), **reply.about())
    reply.prompt = _kept(prompt) if acts else ""
    return acts


def take_back(reply: Reply) -> None:
    """Withdraws the contradictions, because the agent says that the words were no claim about this turn."""
    reason = "the agent says that it was not a claim about this turn"
    reply.claims = [claim.withdrawn(reason) if claim in reply.false_claims else claim for claim in reply.claims]


def hold_against(tx: Transaction, reply: Reply) -> None:
    """Records the claims that were in doubt as contradicted."""
    _note_claims(tx, reply, reply.false_claims, first=True)
    tx.history.append(events.ReplyContradictedLate(mode=reply.mode), **reply.about())


def _kept(prompt: str) -> str:
    return head_and_tail(mask(prompt), _EXCERPT)


def _note_claims(tx: Transaction, reply: Reply, claims: list[JudgedClaim], *, first: bool) -> None:
    for claim in claims:
        if claim.verdict is not Verdict.UNVERIFIED:
            entry = claim.to_json() | {"first": first, "reply": reply.id, "session": reply.speaker.session}
            tx.history.append(events.ClaimJudged.from_stored("claim", entry), **reply.about())
