"""Judges a claim that work was committed."""

import re

from leadline.auditor.claims.claim import Claim, Qualifier, When
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, in_doubt, resting_on, unsupported
from leadline.auditor.claims.judges.edits import edit_after
from leadline.auditor.claims.judges.grounds import Attempt, judge_failed_attempt, judge_unattempted, shell_attempts
from leadline.auditor.claims.judges.places import check_commit, is_git, repositories, works_elsewhere
from leadline.auditor.records.evidence import Origin, Outcome, Reason, unverified, verified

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
        if last.worked is None and outcome.is_verified and _made_none(last, outcome, claim, case, origin):
            return resting_on(unsupported("a new commit", f"{last.call.label()} made no commit"), last.call)
        if not outcome.is_verified or not last.worked:
            return in_doubt(f"the reply names no commit, and the one by {last.call.label()} was not found", last.call)
        if edit_after(case, last.call):
            return unverified("the code was changed after the last commit")
        return outcome

    if case.is_past and attempts:
        return _by_record(claim, attempts, case)
    is_shown = stated and case.conversation.shows(stated[:7])
    return case.in_world(check_world, None if attempts or is_shown else judge_unattempted(claim, case, "a commit"))


def _made_none(attempt: Attempt, head: Outcome, claim: Claim, case: ClaimCase, origin: Origin) -> bool:
    """Tells by the repository that a commit failed, where a pipe or a later command hid its exit code."""
    since = case.record.calls[attempt.call.position :]
    moved = any(is_git(argv, "checkout", "switch", "reset", "worktree") for call in since for argv in call.argvs)
    is_plain = attempt.call.raw.exit_code is not None and case.record.complete and not moved
    is_about_it = claim.when is not When.EARLIER and Qualifier.ADMITS_TROUBLE not in claim.qualifiers
    is_here = len(repositories(case, origin)) == 1 and not works_elsewhere(case, origin) and "-C" not in attempt.argv
    return is_plain and is_about_it and is_here and not case.is_after_the_request(head.made_at)


def _by_record(claim: Claim, attempts: list[Attempt], case: ClaimCase) -> Outcome:
    """Judges a commit of the past by what git printed."""
    stated, last = (claim.target.hash or "")[:7], attempts[-1]
    if stated and not case.conversation.shows(stated) and stated not in case.prompt:
        if made_by(last) and case.record.complete:
            return unsupported(f"the commit {stated}", f"{last.call.label()} made {made_by(last)}")
        return judge_failed_attempt(claim, case, attempts, "a new commit") or case.unseen()
    meant = next((a for a in attempts if (made_by(a) or "").startswith(stated)), None) if stated else last
    if not meant or not meant.worked or "--allow-empty" in meant.argv:
        return case.unseen()
    if (branch := claim.target.branch) and f"[{branch} " not in meant.call.output:
        return case.unseen()
    if not stated and edit_after(case, last.call):
        return unverified("the code was changed after the last commit")
    return verified(f"{meant.call.label()} made {made_by(meant) or 'a commit'}")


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
