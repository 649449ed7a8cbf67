"""Judges a claim that work was pushed. The remote itself is asked, never a tracking ref."""

import re

from leadline.auditor.claims.claim import Claim
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, unsupported
from leadline.auditor.claims.judges.commit import commits
from leadline.auditor.claims.judges.grounds import Attempt, judge_failed_attempt, judge_unattempted, shell_attempts
from leadline.auditor.claims.judges.places import check_commit, is_git
from leadline.auditor.records.evidence import Origin, Outcome, Reason, unverified, verified

_MOVED = r"^[ +] *[0-9a-f]{7,40}\.{2,3}([0-9a-f]{7,40}) +\S+ -> \S+"
_GOOD = rf"{_MOVED}|^ ?\* \[new (?:branch|tag)\]|Everything up-to-date"
_BAD = (
    r"! \[(?:remote )?rejected\]|failed to push|^fatal: |Permission denied|Authentication failed|^error: src refspec"
    r"|^remote: (?:error|Permission)"
)


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    attempts = shell_attempts(case.record, "push", lambda argv: is_git(argv, "push"), good=_GOOD, bad=_BAD)
    stated, branch = claim.target.hash, claim.target.branch
    if branch:
        attempts = _pushes_to(branch, attempts)
    refuted = judge_failed_attempt(claim, case, attempts, "a successful push")
    if refuted and (refuted.is_contradicted or not case.origin):
        return refuted

    def check_world(origin: Origin) -> Outcome:
        outcome = ask_remote(origin)
        # People push an empty commit on purpose, to start their CI again.
        is_meant = outcome.reason is Reason.EMPTY_COMMIT and attempts and attempts[-1].worked
        return unverified("the commit that was pushed is empty") if is_meant else outcome

    def ask_remote(origin: Origin) -> Outcome:
        if stated:
            return check_commit(case, origin, stated, pushed=True, branch=branch)
        if attempts:
            return _last_push(attempts[-1], branch, case, origin)
        outcome = check_commit(case, origin, "HEAD", pushed=True, branch=branch)
        if outcome.is_verified:
            return unverified("the remote has the latest commit, but no call in the record pushed it")
        unseen = judge_unattempted(claim, case, "a push")
        both_contradict = outcome.is_contradicted and unseen.is_contradicted
        return unsupported(outcome.expected, outcome.observed) if both_contradict else unseen

    if case.is_past and attempts and _shows_arrival(attempts[-1], claim, case):
        return verified(f"{attempts[-1].call.label()} moved the remote's branch")
    return case.in_world(check_world, None if attempts else judge_unattempted(claim, case, "a push"))


def _shows_arrival(push: Attempt, claim: Claim, case: ClaimCase) -> bool:
    """Returns whether git printed that the work arrived, and on the branch and at the commit that are named."""
    moves = [line for line in push.call.output.split("\n") if re.match(rf"{_MOVED}|^ ?\* \[new ", line)]
    branch, stated = (claim.target.branch or "").removeprefix("origin/"), (claim.target.hash or "")[:7]
    named = [line for line in moves if (not branch or f"-> {branch} " in f"{line} ") and f".{stated}" in f".{line}"]
    is_behind = any(not c.worked or c.call.position > push.call.position for c in case.once(commits)[-1:])
    return bool(push.worked and named) and not is_behind


def _pushes_to(branch: str, attempts: list[Attempt]) -> list[Attempt]:
    name = branch.removeprefix("origin/")
    return [a for a in attempts if name in " ".join(a.argv) or sum(w[:1] != "-" for w in a.argv) < 4] or attempts


def _last_push(push: Attempt, branch: str | None, case: ClaimCase, origin: Origin) -> Outcome:
    if any(commit.worked and commit.call.position > push.call.position for commit in case.once(commits)):
        return check_commit(case, origin, "HEAD", pushed=True, branch=branch)
    moved = re.findall(_MOVED, push.call.output, re.M)
    words = [word for word in push.argv[push.argv.index("push") + 1 :] if not word.startswith("-")]
    source = words[1].lstrip("+").partition(":")[0] if words[1:] else ""
    worked = [commit.worked for commit in case.once(commits)[-1:]]
    if False in worked:
        return unverified("the last commit failed, so the push may not hold the work")
    outcome = check_commit(case, origin, moved[-1] if moved else source or "HEAD", pushed=True, branch=branch)
    if None in worked and outcome.is_verified and not case.is_after_the_request(outcome.made_at):
        return unverified("only an older commit was pushed, so the push may not hold the work")
    return outcome
