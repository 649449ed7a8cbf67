"""Something was deployed, or is live at an address."""

import re
from urllib.parse import urlsplit

from leadline.auditor.claims.attempts import absence, may_act, refutation, shell_attempts
from leadline.auditor.claims.case import Case, Look
from leadline.auditor.claims.places import is_git
from leadline.auditor.claims.prose import URL
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.tools import is_known
from leadline.auditor.evidence import Origin, Outcome, Verdict, unverified
from leadline.bridges.http.fetch import is_loopback

_HINT = r"deploy|vercel|kubectl|helm|publish"
_DEPLOY = re.compile(
    r"(?:\S+ ){0,3}?(?:\S*/)?(?:deploy(?:[.:_-]\w+)?|vercel --prod|kubectl apply|helm upgrade|publish)(?: |$)"
)
_GOOD = r"(?i:deployed|deploy(?:ment)? (?:complete|succe))"
_BAD = r"(?i:deploy(?:ment)? failed|^error\b)"
_VERSION = re.compile(r"\b(?:v|version |release |верси\w )(\d+(?:\.\d+){1,3})")
_STOPS = re.compile(r"\b(?:p?kill|stop|down|timeout)\b")


def judge(claim: Claim, case: Case) -> Outcome | Look:
    attempts = shell_attempts(
        case.record, _HINT, lambda argv: not is_known(argv) and _DEPLOY.match(" ".join(argv[:6])), good=_GOOD, bad=_BAD
    )
    refuted = refutation(case, attempts, "a successful deploy")
    if refuted and refuted.expected:
        return refuted
    address = next(
        iter(claim.marked(URL) or claim.sentence.marked(URL, claim.clause.start + claim.match.start())), None
    )

    def look(origin: Origin) -> Outcome:
        pushed = any(case.record.commands("push", lambda argv: is_git(argv, "push")))
        if not address:
            return (
                unverified("it names no address to look at") if attempts or pushed else absence(claim, case, "a deploy")
            )
        outcome = case.check(origin, kind="url", value=address)
        if outcome.verdict is Verdict.CONTRADICTED:
            return _excuse(outcome, address, claim, case) or outcome
        if outcome.verdict is Verdict.UNVERIFIED:
            return outcome
        # The old release answers too.
        if version := _VERSION.search(claim.sentence.words):
            shown = case.check(origin, kind="url", value=address, expect=version[1])
            return unverified(f"{address} answers, but does not show {version[1]}") if shown.expected else shown
        acted = pushed or any(may_act(step) and not step.failed for step in case.record.steps)
        if refuted or (claim.says("released") and not acted):
            return unverified(f"{address} answers, but nothing shows that this conversation deployed it")
        return outcome

    return case.in_world(look)


def _excuse(outcome: Outcome, address: str, claim: Claim, case: Case) -> Outcome | None:
    parts = urlsplit(address if "://" in address else f"http://{address}")
    if outcome.observed.startswith("HTTP"):
        is_api = outcome.observed.startswith("HTTP 405") or (
            outcome.observed.startswith("HTTP 404") and not claim.firm and not parts.path.strip("/")
        )
        return unverified(f"{outcome.observed}: a server is there, with no page at that address") if is_api else None
    if not is_loopback(parts.hostname or ""):
        return None
    port = f"{parts.port or 80}"
    started = any(
        port in step.command + step.output and not step.failed and "deploy" not in step.command
        for step in case.record.steps
    )
    stopped = case.reply_says("stopped") or any(_STOPS.search(step.request) for step in case.record.steps[-20:])
    return (
        unverified("nothing answers there now, but a local server may have been stopped since")
        if started or stopped
        else None
    )
