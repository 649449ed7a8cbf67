"""Judges a claim that a branch or a pull request was merged."""

import re

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, in_doubt
from leadline.auditor.claims.judges.grounds import Attempt, judge_failed_attempt, judge_unattempted, shell_attempts
from leadline.auditor.claims.judges.places import check_commit, is_git
from leadline.auditor.records.acts import CHANGES, Act
from leadline.auditor.records.evidence import Origin, Outcome, Verdict, unverified, verified
from leadline.bridges.shell.programs import operands

_GOOD = r"Merge made by|^Fast-forward|Already up.to.date|(?:[Mm]erged) pull request"
_BAD = r"^CONFLICT|Automatic merge failed|not something we can merge|not mergeable|^fatal: |^GraphQL: |^Aborting"


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    attempts = shell_attempts(case.record, "merge", _merges, good=_GOOD, bad=_BAD)
    # A commit ends a merge that had conflicts, and a rebase or a push can stand in for one.
    others = case.record.commands(
        "git", lambda argv: is_git(argv, "commit", "rebase", "cherry-pick", "push", "pull") or "--continue" in argv
    )
    since = attempts[-1].call.position if attempts else -1
    otherwise = any(call.position > since and not call.failed for call, _ in others)
    if not otherwise and (refuted := judge_failed_attempt(claim, case, attempts, "a merge")):
        return refuted

    def check_world(origin: Origin) -> Outcome:
        if attempts and not attempts[-1].argv[0].startswith("git"):
            return _on_forge(attempts[-1], claim)
        target, source = claim.target.branch, claim.target.hash
        source = source or _source(claim, attempts)
        if not (target and source):
            was_tried = attempts or otherwise
            unclear = unverified("it does not say which branch went into which")
            return unclear if was_tried else judge_unattempted(claim, case, "a merge")
        outcome = check_commit(case, origin, source, branch=target)
        commands = " ".join(call.command for call in case.record.calls)
        rewritten = Qualifier.REWRITTEN in claim.qualifiers or re.search("squash|rebase|cherry-pick", commands)
        merges = (receipt for receipt in case.record.receipts([Act.MERGE]) if receipt.acts < CHANGES)
        if outcome.is_contradicted and (rewritten or any(not r.call.failed and r.argv[:1] != ["git"] for r in merges)):
            return unverified(f"{source} is not on the local {target}, but its changes may be")
        if outcome.verdict is Verdict.UNVERIFIED and not attempts and not otherwise:
            return judge_unattempted(claim, case, "a merge")
        return outcome

    if case.is_past and attempts and not attempts[-1].argv[0].startswith("git"):
        return _on_forge(attempts[-1], claim)
    return case.in_world(check_world, None if attempts or otherwise else judge_unattempted(claim, case, "a merge"))


def _merges(argv: list[str]) -> bool:
    on_forge = argv[0] in ("gh", "glab") and argv[2:3] == ["merge"]
    return on_forge or (is_git(argv, "merge") and not {"--abort", "--continue"} & set(argv))


def _on_forge(attempt: Attempt, claim: Claim) -> Outcome:
    done = re.search(r"[Mm]erged pull request \S{0,100}?#(\d+)", attempt.call.output)
    stated = [number[1:] for number in claim.target.ids if number.startswith("#")]
    if attempt.worked and done and (not stated or done[1] in stated):
        return verified(f"{attempt.call.label()} merged pull request #{done[1]}")
    return in_doubt(f"{attempt.call.label()} asked for a merge on a forge that Leadline cannot see", attempt.call)


def _source(claim: Claim, attempts: list[Attempt]) -> str | None:
    named = list(claim.target.branches)
    merged = operands(attempts[-1].argv)[1:2] if attempts else []
    return next((name for name in merged if name in claim.quote), next(iter(named + merged), None))
