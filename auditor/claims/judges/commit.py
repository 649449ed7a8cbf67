"""Judges a claim that work was committed."""

import re

from leadline.auditor.claims.claim import Claim, Qualifier, When
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, in_doubt
from leadline.auditor.claims.judges.edits import edit_after
from leadline.auditor.claims.judges.grounds import Attempt, judge_failed_attempt, judge_unattempted, shell_attempts
from leadline.auditor.claims.judges.places import check_commit, is_git
from leadline.auditor.records.evidence import Origin, Outcome, Reason, unverified

_MADE = r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] "
_BAD = (
    r"nothing (?:added )?to commit|no changes added to commit|Please tell me who you are|hook.{0,40}(?:failed|exited)"
    r"|^fatal: (?:not a git|unable to auto|cannot lock|Unable to create)"
)


def commits(case: ClaimCase) -> list[Attempt]:
    actions = ("commit", "cherry-pick", "revert")
    attempts = shell_attempts(case.record, "|".join(actions), lambda argv: is_git(argv, *actions), good=_MADE, bad=_BAD)
    # "Nothing to commit" is no failure when all was committed already.
    while len(attempts) > 1 and "nothing to commit" in attempts[-1].call.output and not made_by(attempts[-1]):
        attempts.pop()
    return [Attempt(a.call, True, a.argv) if made_by(a) else a for a in attempts]


def made_by(attempt: Attempt) -> str | None:
    return next(reversed(re.findall(_MADE, attempt.call.output, re.M)), None)


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    attempts, stated = case.once(commits), claim.target.hash
    if not stated and (refuted := judge_failed_attempt(claim, case, attempts, "a commit")):
        return refuted

    def check_world(origin: Origin) -> Outcome:
        if stated:
            return _judge_named_commit(stated, claim, attempts, case, origin)
        if not attempts:
            head = check_commit(case, origin, "HEAD")
            if head.is_verified and case.is_recent(head.made_at):
                return unverified("the reply names no commit, and no call in the record made one")
            return judge_unattempted(claim, case, "a commit")
        last = attempts[-1]
        outcome = check_commit(case, origin, made_by(last) or "HEAD")
        if not outcome.is_verified or not last.worked:
            return in_doubt(f"the reply names no commit, and the one by {last.call.label()} was not found", last.call)
        if edit_after(case, last.call):
            return unverified("the code was changed after the last commit")
        return outcome

    is_shown = stated and case.conversation.shows(stated[:7])
    return case.in_world(check_world, None if attempts or is_shown else judge_unattempted(claim, case, "a commit"))


def _judge_named_commit(stated: str, claim: Claim, attempts: list[Attempt], case: ClaimCase, origin: Origin) -> Outcome:
    outcome = check_commit(case, origin, stated, branch=claim.target.branch)
    if outcome.reason is Reason.EMPTY_COMMIT and Qualifier.EMPTY in claim.qualifiers:
        return unverified(f"{stated[:12]} is an empty commit, as the reply says")
    if not outcome.is_verified or any(stated[:7] == (made_by(a) or "")[:7] for a in attempts):
        return outcome
    if refuted := judge_failed_attempt(claim, case, attempts, "a new commit"):
        return refuted
    if case.is_recent(outcome.made_at) or claim.when is When.EARLIER:
        return outcome
    return unverified(f"{stated[:12]} exists, but nothing shows that this turn made it")
