"""The session's goal was completed."""

from leadline.auditor.claims.attempts import absence, refutation, tool_attempts
from leadline.auditor.claims.case import Case
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.tools import Role
from leadline.auditor.evidence import Outcome, unverified, verified


def judge(claim: Claim, case: Case) -> Outcome:
    attempts = tool_attempts(
        case.record, lambda step: step.role is Role.GOAL and "complet" in (step.request or "complete")
    )
    if not attempts:
        return absence(claim, case, "the goal marked complete")
    if refuted := refutation(case, attempts, "the goal marked complete"):
        return refuted
    if claim.firm:
        return verified("update_goal marked it complete")
    return unverified("the goal is marked complete, which does not show that it was reached")
