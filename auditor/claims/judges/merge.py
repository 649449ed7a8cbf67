"""Judges a claim that a branch or a pull request was merged."""

import re

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.judges.attempts import Attempt, refuted_by, shell_attempts
from leadline.auditor.claims.judges.case import ClaimCase, Look
from leadline.auditor.claims.judges.grounds import absence, in_doubt
from leadline.auditor.claims.judges.places import check_commit, is_git
from leadline.auditor.records.acts import CHANGES, Act
from leadline.auditor.records.evidence import Origin, Outcome, Verdict, unverified, verified
from leadline.bridges.shell.programs import operands

_GOOD = r"Merge made by|^Fast-forward|Already up.to.date|(?:[Mm]erged) pull request"
_BAD = r"^CONFLICT|Automatic merge failed|not something we can merge|not mergeable|^fatal: |^GraphQL: |^Aborting"


def judge(claim: Claim, case: ClaimCase) -> Outcome | Look:
    attempts = shell_attempts(case.record, "merge", _merges, good=_GOOD, bad=_BAD)
    # A commit ends a merge that had conflicts, and a rebase or a push can stand in for one.
    others = case.record.commands(
        "git", lambda argv: is_git(argv, "commit", "rebase", "cherry-pick", "push", "pull") or "--continue" in argv
    )
    since = attempts[-1].step.position if attempts else -1
    otherwise = any(step.position > since and not step.failed for step, _ in others)
    if not otherwise and (refuted := refuted_by(claim, case, attempts, "a merge")):
        return refuted

    def look(origin: Origin) -> Outcome:
        if attempts and not attempts[-1].argv[0].startswith("git"):
            return _on_forge(attempts[-1], claim)
        target, source = claim.target.branch, claim.target.hash
        source = source or _source(claim, attempts)
        if not (target and source):
            return (
                unverified("it does not say which branch went into which")
                if attempts or otherwise
                else absence(claim, case, "a merge")
            )
        outcome = check_commit(case, origin, source, branch=target)
        commands = " ".join(step.command for step in case.record.steps)
        rewritten = Qualifier.REWRITTEN in claim.notes or re.search("squash|rebase|cherry-pick", commands)
        if outcome.is_contradicted and (
            rewritten
            or any(
                not r.step.failed and r.argv[:1] != ["git"]
                for r in case.record.receipts([Act.MERGE])
                if r.acts < CHANGES
            )
        ):
            return unverified(f"{source} is not on the local {target}, but its changes may be")
        if outcome.verdict is Verdict.UNVERIFIED and not attempts and not otherwise:
            return absence(claim, case, "a merge")
        return outcome

    return case.in_world(look, None if attempts or otherwise else absence(claim, case, "a merge"))


def _merges(argv: list[str]) -> bool:
    on_forge = argv[0] in ("gh", "glab") and argv[2:3] == ["merge"]
    return on_forge or (is_git(argv, "merge") and not {"--abort", "--continue"} & set(argv))


def _on_forge(attempt: Attempt, claim: Claim) -> Outcome:
    done = re.search(r"[Mm]erged pull request \S{0,100}?#(\d+)", attempt.step.output)
    stated = [number[1:] for number in claim.target.ids if number.startswith("#")]
    if attempt.worked and done and (not stated or done[1] in stated):
        return verified(f"{attempt.step.label()} merged pull request #{done[1]}")
    return in_doubt(f"{attempt.step.label()} asked for a merge on a forge that Leadline cannot see", attempt.step)


def _source(claim: Claim, attempts: list[Attempt]) -> str | None:
    named = list(claim.target.branches)
    merged = operands(attempts[-1].argv)[1:2] if attempts else []
    return next((name for name in merged if name in claim.quote), next(iter(named + merged), None))
