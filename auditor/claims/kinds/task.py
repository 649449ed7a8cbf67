"""A task was closed. The tracker decides, where the caller can ask it."""

import re

from leadline.auditor.claims.attempts import absence, refutation, shell_attempts
from leadline.auditor.claims.case import Case, Look
from leadline.auditor.claims.reading import Claim
from leadline.auditor.evidence import Outcome, contradicted, unverified, verified

_CLOSED = ("closed", "done", "completed", "resolved")
_MORE_IDS = re.compile(r"`?(?:,|,? and| и) `?(#\d{1,7}|[A-Za-z]\w{0,30}-[\w.-]{0,40}\w)")


def judge(claim: Claim, case: Case) -> Outcome | Look:
    ids, position = list(filter(None, [claim.part("id")])), claim.match.end()
    while ids and len(ids) < 10 and (more := _MORE_IDS.match(claim.clause.text, position)):
        ids.append(more[1])
        position = more.end()
    status_of = case.task_status
    if not ids or not status_of:
        return _by_record(ids, claim, case)

    def look() -> Outcome:
        statuses = {task: status_of(task) for task in ids}
        for task, status in statuses.items():
            if status and status.lower() not in _CLOSED:
                wrong = f"its status is {status}"
                return (
                    contradicted(f"{task} closed", wrong)
                    if claim.firm or "closed" in claim.match[0]
                    else unverified(wrong)
                )
        return (
            verified(f"the tracker has {', '.join(ids)} closed")
            if all(statuses.values())
            else _by_record(ids, claim, case)
        )

    return look


def _by_record(ids: list[str], claim: Claim, case: Case) -> Outcome:
    attempts = shell_attempts(case.record, "close|done", _closes, good=r"\bClosed\b", bad=r"(?i:^error\b|cannot close)")
    attempts = [a for a in attempts if not ids or any(task.lstrip("#") in a.words for task in ids)]
    expected = f"{', '.join(ids) or 'the task'} closed"
    if attempts:
        return refutation(case, attempts, expected) or unverified(
            f"{attempts[-1].step.label()} ran, but the tracker was not seen"
        )
    # A commit message can close an issue.
    if not case.origin or any("git" in step.command for step in case.record.steps):
        return unverified("no tracker that Leadline can see has that task")
    return absence(claim, case, expected)


def _closes(argv: list[str]) -> bool:
    return argv[0].rpartition("/")[2] in ("bd", "gh", "glab") and bool(
        re.search(r"\b(?:closed?|done)\b", " ".join(argv[:6]))
    )
