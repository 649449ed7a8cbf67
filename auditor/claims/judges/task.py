"""Judges a claim that a task was closed. The tracker decides, where the caller can ask it."""

from dataclasses import replace

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.judges import act
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Outcome, contradicted, unverified, verified

_CLOSED = ("closed", "done", "completed", "resolved")


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    ids, status_of = claim.target.ids, case.task_status
    if not ids or not status_of:
        return _by_record(claim, case)

    def check_world() -> Outcome:
        statuses = {task: status_of(task) for task in ids}
        for task, status in statuses.items():
            if status and status.lower() not in _CLOSED:
                wrong = f"its status is {status}"
                return contradicted(f"{task} closed", wrong) if claim.own_work else unverified(wrong)
        if all(statuses.values()):
            return verified(f"the tracker has {', '.join(ids)} closed")
        return _by_record(claim, case)

    return check_world


def _by_record(claim: Claim, case: ClaimCase) -> Outcome:
    # A commit message can close an issue.
    outcome = act.by_record(replace(claim, alternatives=claim.alternatives | {Act.PUSH, Act.COMMIT, Act.MERGE}), case)
    if outcome.is_verified and claim.target.ids:
        return unverified(f"{outcome.observed}, but the tracker was not seen")
    return outcome
