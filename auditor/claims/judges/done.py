"""Judges a bare "Done" beside a failed call or none that acted. The acts of the request are claims of their own."""

from dataclasses import replace

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.judges.case import ClaimCase, no_claim, unsupported
from leadline.auditor.claims.judges.grounds import judge_failed_call, judge_missing_call
from leadline.auditor.records.acts import CHANGES
from leadline.auditor.records.evidence import Outcome


def judge(claim: Claim, case: ClaimCase) -> Outcome:
    tried = [receipt for receipt in case.record.receipts(CHANGES, case.record.calls[-20:]) if receipt.is_attempt]
    if not tried and Qualifier.ANSWERS_AN_ORDER in claim.qualifiers:
        return _without_attempts(claim, case)
    if not tried or Qualifier.ADMITS_TROUBLE in claim.qualifiers:
        return no_claim()
    last = tried[0]
    if any(receipt.state not in (CallState.FAILED, CallState.SKIPPED) for receipt in tried if receipt.acts & last.acts):
        return no_claim()
    meant = replace(claim, act=min(last.acts & CHANGES), alternatives=CHANGES)
    outcome = judge_failed_call(meant, case, last.call, "the work done", last.state)
    # Beside other work that was done, the failed call may have been an extra, such as tidying up.
    is_beside_work = any(receipt.state is CallState.DONE for receipt in tried)
    return unsupported(outcome.expected, outcome.observed) if outcome.is_contradicted and is_beside_work else outcome


def _without_attempts(claim: Claim, case: ClaimCase) -> Outcome:
    if any(not receipt.only_reads for receipt in case.record.receipts(CHANGES)):
        return no_claim()
    outcome = judge_missing_call(claim, case, "the work done", "the agent used no tool that changes anything")
    return outcome if outcome.is_contradicted else no_claim()
