"""Work was committed."""

import re

from leadline.auditor.claims.attempts import absence, refutation, shell_attempts
from leadline.auditor.claims.case import Case, Look
from leadline.auditor.claims.edits import edit_after
from leadline.auditor.claims.places import branch_in, check_commit, hash_in, is_git
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.record import Attempt
from leadline.auditor.evidence import Origin, Outcome, Verdict, unverified

_MADE = r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] "
_BAD = (
    r"nothing (?:added )?to commit|no changes added to commit|Please tell me who you are|hook.{0,40}(?:failed|exited)"
    r"|^fatal: (?:not a git|unable to auto|cannot lock|Unable to create)"
)


def commits(case: Case) -> list[Attempt]:
    attempts = shell_attempts(
        case.record,
        r"commit|cherry-pick|revert",
        lambda argv: is_git(argv, "commit", "cherry-pick", "revert"),
        good=_MADE,
        bad=_BAD,
    )
    # "Nothing to commit" is no failure when all was committed already.
    while len(attempts) > 1 and "nothing to commit" in attempts[-1].step.output and not made_by(attempts[-1]):
        attempts.pop()
    return [Attempt(a.step, True, a.words) if made_by(a) else a for a in attempts]


def made_by(attempt: Attempt) -> str | None:
    return next(reversed(re.findall(_MADE, attempt.step.output, re.M)), None)


def judge(claim: Claim, case: Case) -> Outcome | Look:
    attempts, stated = case.once(commits), hash_in(claim)
    if not stated and (refuted := refutation(case, attempts, "a commit")):
        return refuted

    def look(origin: Origin) -> Outcome:
        if stated:
            return _named(stated, claim, attempts, case, origin)
        if not attempts:
            head = check_commit(case, origin, "HEAD")
            if head.verdict is Verdict.UNVERIFIED or case.is_recent(head.made_at):
                return unverified("the reply names no commit, and no call in the record made one")
            return absence(claim, case, "a commit")
        last = attempts[-1]
        outcome = check_commit(case, origin, made_by(last) or "HEAD")
        if outcome.verdict is not Verdict.VERIFIED or not last.worked:
            return unverified(f"the reply names no commit, and the one by {last.step.label()} was not found")
        if edit_after(case, last.step):
            return unverified("the code was changed after the last commit")
        return outcome

    return case.in_world(look)


def _named(stated: str, claim: Claim, attempts: list[Attempt], case: Case, origin: Origin) -> Outcome:
    branch = None if " push" in claim.clause.words else branch_in(claim)
    outcome = check_commit(case, origin, stated, branch=branch)
    if outcome.observed == "an empty commit" and claim.says("empty"):
        return unverified(f"{stated[:12]} is an empty commit, as the reply says")
    if outcome.verdict is not Verdict.VERIFIED or any(stated[:7] == (made_by(a) or "")[:7] for a in attempts):
        return outcome
    if refuted := refutation(case, attempts, "a new commit"):
        return refuted
    if case.is_recent(outcome.made_at):
        return outcome
    return unverified(f"{stated[:12]} exists, but nothing shows that this conversation made it")
