"""Judges a claim that something was deployed, or is live at an address."""

import re
from urllib.parse import urlsplit

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.effects.results import CallState
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck
from leadline.auditor.claims.judges.grounds import judge_failed_call, judge_unattempted, possible_call
from leadline.auditor.claims.judges.places import is_git
from leadline.auditor.records.acts import Act
from leadline.auditor.records.evidence import Origin, Outcome, Reason, Verdict, unverified
from leadline.bridges.http.guard import is_loopback

_STOPS = re.compile(r"\b(?:p?kill|stop|down|timeout)\b")


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    attempts = [r for r in case.record.receipts([Act.DEPLOY]) if r.is_attempt]
    failed = attempts[0] if attempts and attempts[0].state in (CallState.FAILED, CallState.SKIPPED) else None
    refuted = failed and judge_failed_call(claim, case, failed.call, "a successful deploy", failed.state)
    if refuted and refuted.is_contradicted and Qualifier.ADMITS_TROUBLE not in claim.qualifiers:
        return refuted
    address, version = claim.target.url, claim.target.version
    pushed = any(case.record.commands("push", lambda argv: is_git(argv, "push")))
    unseen = None if attempts or pushed else judge_unattempted(claim, case, "a deploy")

    def check_world(origin: Origin) -> Outcome:
        if not address:
            return unseen or unverified("it names no address to look at")
        outcome = case.check(origin, kind="url", value=address)
        if outcome.is_contradicted:
            return _excuse(outcome, address, claim, case) or outcome
        if outcome.verdict is Verdict.UNVERIFIED:
            return outcome
        # The old release answers too.
        if version:
            shown = case.check(origin, kind="url", value=address, expect=version)
            return unverified(f"{address} answers, but does not show {version}") if shown.is_contradicted else shown
        acted = pushed or possible_call(claim, case)
        if refuted or (Qualifier.RELEASED in claim.qualifiers and not acted):
            return unverified(f"{address} answers, but nothing shows that this turn deployed it")
        return outcome

    return case.in_world(check_world, None if address else unseen)


def _excuse(outcome: Outcome, address: str, claim: Claim, case: ClaimCase) -> Outcome | None:
    parts = urlsplit(address if "://" in address else f"http://{address}")
    is_bare_root = outcome.reason is Reason.HTTP_NOT_FOUND and not claim.own_work and not parts.path.strip("/")
    if is_bare_root or outcome.reason is Reason.HTTP_METHOD_NOT_ALLOWED:
        return unverified(f"{outcome.observed}: a server is there, with no page at that address")
    if outcome.reason in (Reason.HTTP_NOT_FOUND, Reason.HTTP_WRONG_ANSWER) or not is_loopback(parts.hostname or ""):
        return None
    port = f"{parts.port or 80}"
    calls = case.record.calls
    started = any(port in c.command + c.output and not c.failed and "deploy" not in c.command for c in calls)
    stopped = Qualifier.STOPPED in claim.qualifiers or any(_STOPS.search(call.request) for call in calls[-20:])
    excuse = unverified("nothing answers there now, but a local server may have been stopped since")
    return excuse if started or stopped else None
