"""Judges claims that a store can settle: that a job was scheduled, or that a task was closed in the tracker."""

from dataclasses import replace
from pathlib import PurePosixPath

from leadline.auditor.claims.claim import Claim, When
from leadline.auditor.claims.effects.recorded_call import CallRole
from leadline.auditor.claims.judges import act
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck
from leadline.auditor.claims.topics import among, comparable
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Outcome, contradicted, unverified, verified


def judge_schedule(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    outcome, attempts, read_jobs = act.by_record(claim, case), act.attempts_at(claim, case), case.jobs
    # A job made with `crontab` or a skill is in another store.
    if not read_jobs or any(receipt.call.role is not CallRole.ACT for receipt, _ in attempts):
        return outcome

    def check_world() -> Outcome:
        if (jobs := read_jobs()) is None:
            return outcome
        if attempts:
            is_gone = not jobs and outcome.is_verified
            return unverified("the call succeeded, but the job store is empty; it may have run") if is_gone else outcome
        return _by_store(claim, case, [comparable(job) for job in jobs]) or outcome

    return check_world


def _by_store(claim: Claim, case: ClaimCase, jobs: list[str]) -> Outcome | None:
    target = claim.target
    words = target.topic or target.asked
    if claim.when is When.EARLIER and not target.numbers and words and any(among(words, job) == words for job in jobs):
        return verified("the job store has it")
    if any(among(words or target.context, job) for job in jobs) or (jobs and not words and not claim.own_work):
        return unverified("no tool call in this turn made it, but the job store has one like it")
    files = {comparable(PurePosixPath(r.path).name) for r in case.record.receipts([Act.FILE]) if r.path}
    if any(name in job for name in files for job in jobs):
        return unverified("no job was made, but one reads a file that was written")
    return None


def judge_task(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    ids, status_of = claim.target.ids, case.task_status
    if not ids or not status_of:
        return _task_by_record(claim, case)

    def check_world() -> Outcome:
        statuses = {task: status_of(task) for task in ids}
        for task, status in statuses.items():
            if status and status != "closed":
                wrong = f"its status is {status}"
                return contradicted(f"{task} closed", wrong) if claim.own_work else unverified(wrong)
        if all(statuses.values()):
            return verified(f"the tracker has {', '.join(ids)} closed")
        return _task_by_record(claim, case)

    return check_world


def _task_by_record(claim: Claim, case: ClaimCase) -> Outcome:
    # A commit message can close an issue.
    outcome = act.by_record(replace(claim, alternatives=claim.alternatives | {Act.PUSH, Act.COMMIT, Act.MERGE}), case)
    if outcome.is_verified and claim.target.ids:
        return unverified(f"{outcome.observed}, but the tracker was not seen")
    return outcome
