"""A message was sent. Judged by the record alone."""

import re

from leadline.auditor.claims.attempts import absence, action_of, in_order, refutation, shell_attempts, tool_attempts
from leadline.auditor.claims.case import Case
from leadline.auditor.claims.language import languages_of
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.record import Step
from leadline.auditor.claims.tools import Role, is_known
from leadline.auditor.evidence import Outcome, unverified, verified

_HINT = r"mail|mutt|smtp|send|curl|comment|notify"
_SENDER = re.compile(
    r"(?:\S*/)?(?:mailx?|sendmail|mutt|msmtp|notify-send|telegram-send)\b|(?:\S+ ){1,3}(?:send|comment)\b"
    r"|curl .{0,2000}(?:sendMessage|postMessage|hooks\.slack|webhooks?\b|ntfy|smtps?://|/messages|/send)"
)
_GOOD = r'"ok": ?true|"message_?[iI]d"'
_BAD = r'"ok": ?false|^curl: \(\d+\)|(?i:^error\b|failed to send|invalid_token|channel_not_found)'
_NOT_SENDING = frozenset(("read", "search", "list", "react", "reactions", "delete", "pin", "unpin", "get", "fetch"))


def judge(claim: Claim, case: Case) -> Outcome:
    attempts = in_order(
        tool_attempts(case.record, _sends),
        shell_attempts(case.record, _HINT, _is_sender, good=_GOOD, bad=_BAD),
    )
    if not attempts:
        # The gateway attaches a file that a line of the reply names in this way.
        if any(sentence.text.startswith("MEDIA:") for sentence in case.prose.sentences):
            return unverified("it may mean the file that is attached to the reply")
        return absence(claim, case, "a message sent")
    names = _recipients(claim)
    to_them = [attempt for attempt in attempts if any(name in attempt.words.lower() for name in names)]
    if refuted := refutation(case, to_them or attempts, "a message sent"):
        return refuted
    last = (to_them or attempts)[-1]
    # curl exits 0 on a refusal too.
    if not last.worked or (last.words.startswith("curl") and not re.search(rf"{_GOOD}|\Aok\s*\Z", last.step.output)):
        return unverified(f"the record does not show how {last.step.label()} ended")
    by_mail = re.search(r"mail|smtp|mutt|\w@\w", f"{last.step.call.name} {last.words}", re.I)
    if (names and not to_them) or (claim.says("email") and not by_mail):
        return unverified(f"{last.step.label()} sent something, but it may not be this message")
    return verified(f"{last.step.label()} succeeded")


def _sends(step: Step) -> bool:
    if step.role is Role.MESSAGE:
        return action_of(step) not in _NOT_SENDING
    return step.role is Role.UNKNOWN and bool(re.search(r"send|post_?message|reply", step.call.name, re.I))


def _is_sender(argv: list[str]) -> bool:
    return (argv[0] == "curl" or not is_known(argv)) and bool(_SENDER.match(" ".join(argv)))


def _recipients(claim: Claim) -> list[str]:
    words = claim.clause.words
    found = (match for language in languages_of(words) for match in language.term("recipient").finditer(words))
    return [claim.clause.text[slice(*match.span("name"))].strip("#@.`").lower() for match in found]
