"""Looks a claim up in the agent's receipts from before this turn, in any chat or job.

What is said of such a receipt never quotes it, since it may come from somebody else's conversation.
"""

from collections.abc import Iterator
from datetime import UTC, timedelta

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.judges.case import ClaimCase, resting_on
from leadline.auditor.claims.judges.targets import Fit, fit, is_other, shares_words
from leadline.auditor.claims.topics import among
from leadline.auditor.records.acts import Act, acts_named
from leadline.auditor.records.evidence import Outcome, contradicted, unverified, verified

# What these leave behind stays true, so a reply may speak of it as done long afterwards.
_LASTING = acts_named("file memory config schedule calendar record book share install issue draft task goal deploy")
_FRESH = timedelta(days=1)
_LATEST_CALLS = 60


def judge(claim: Claim, case: ClaimCase, expected: str) -> Outcome:
    """Judges a claim that something was done before this turn."""
    target = claim.target
    is_specific = target.topic or target.recipients or target.paths or target.asked
    same = [r for r in _receipts(claim, case) if r.is_attempt and is_specific and fit(claim, r) is Fit.SAME]
    same.sort(key=lambda receipt: _age(receipt, case))
    # The like may have been done many times, so only the latest counts, and only if the words allow its age.
    oldest = 2 * _FRESH if {Qualifier.OF_A_DAY, Qualifier.NARROWED} & claim.qualifiers else timedelta.max
    if same and same[0].state is CallState.DONE and same[0].basis is Basis.KNOWN and _age(same[0], case) < oldest:
        if Qualifier.EVERY not in claim.qualifiers:
            return resting_on(verified(f"a tool call did it {_when(same[0])}"), same[0].call)
    elif same and same[0].state is CallState.FAILED and not did_it(claim, case):
        return resting_on(contradicted(expected, f"the tool call that tried it {_when(same[0])} failed"), same[0].call)
    return unverified("it speaks of earlier work, which the receipts do not plainly show")


def did_it(claim: Claim, case: ClaimCase) -> bool:
    """Returns whether words that give no time may mean an earlier call."""
    target = claim.target
    for receipt in _receipts(claim, case):
        was_not_done = receipt.state in (CallState.FAILED, CallState.SKIPPED)
        if was_not_done or receipt.basis is Basis.UNNAMED or is_other(claim, receipt):
            continue
        if claim.act not in _LASTING and _age(receipt, case) > _FRESH:
            continue
        if shares_words(target, receipt) and (receipt.is_attempt or receipt.path or receipt.state is CallState.PENDING):
            return True
        is_vague = not (target.topic or target.recipients or target.paths)
        if receipt.is_attempt and (claim.act is Act.LOOKUP or (is_vague and claim.own_work is not True)):
            return True
        if receipt.is_attempt and (is_vague or not claim.own_work) and among(target.context, receipt.given):
            return True
    return False


def was_left_running(claim: Claim, case: ClaimCase) -> bool:
    """Looks for a command that the last turn left running. The host reports its end in a new turn, with no call."""
    receipts = case.conversation.receipts([claim.act], case.earlier_calls[-5:])
    return any(r.argv and r.is_attempt and r.state is CallState.PENDING and _age(r, case) < _FRESH for r in receipts)


def _age(receipt: Receipt, case: ClaimCase) -> timedelta:
    at = receipt.call.raw.at
    return case.environment.clock() - at.replace(tzinfo=at.tzinfo or UTC) if at else timedelta()


def _receipts(claim: Claim, case: ClaimCase) -> Iterator[Receipt]:
    """Yields earlier receipts, latest first. Far back, only calls that share a word with the claim are read."""
    calls, target = case.earlier_calls, claim.target
    words = [*target.context, *target.topic]
    far = [call for call in calls[:-_LATEST_CALLS] if any(word in call.request.lower() for word in words)]
    acts = {claim.act, *claim.alternatives}
    yield from case.conversation.receipts(acts, far[-_LATEST_CALLS:] + calls[-_LATEST_CALLS:])
    if case.past_calls:
        telling = {*(target.topic or target.asked), *(name.lower() for name in target.recipients)}
        yield from ToolRecord(case.past_calls(claim.act, telling), case.record.effects).receipts([claim.act])


def _when(receipt: Receipt) -> str:
    at = receipt.call.raw.at
    return f"on {at:%Y-%m-%d}" if at else "in an earlier turn"
