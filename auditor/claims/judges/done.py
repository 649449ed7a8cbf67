"""A bare "Done", where the request does not say what was to be done."""

from dataclasses import replace

from leadline.auditor.claims.acts import CHANGES, Act
from leadline.auditor.claims.claim import Claim, Note
from leadline.auditor.claims.effects.results import State
from leadline.auditor.claims.judges.case import Case
from leadline.auditor.claims.judges.grounds import no_claim, refutation
from leadline.auditor.evidence import Outcome


def judge(claim: Claim, case: Case) -> Outcome:
    """The reader gives a "Done" the acts of the request. With none known, it means what the turn tried."""
    tried = [receipt for receipt in case.record.receipts(CHANGES) if receipt.is_attempt]
    if not tried or Note.ADMITS_TROUBLE in claim.notes:
        return no_claim()
    last = tried[0]
    if any(receipt.state not in (State.FAILED, State.SKIPPED) for receipt in tried if receipt.acts & last.acts):
        return no_claim()
    meant = replace(claim, act=min(last.acts - {Act.LOOKUP, Act.RUN}), alternatives=CHANGES)
    return refutation(meant, case, last.step, "the work done", last.state)
