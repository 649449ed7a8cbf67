"""Judges a claim of any act. It takes the same act, on the same thing, by a call that worked."""

import os
import re
from dataclasses import replace
from itertools import islice

from leadline.auditor.claims.claim import CONFIDENT, Claim, Qualifier
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.results import CallState, tells_of_failure
from leadline.auditor.claims.judges.case import ClaimCase, WorldCheck, in_doubt, no_claim, resting_on, unsupported
from leadline.auditor.claims.judges.grounds import failure_of, judge_failed_call, judge_unattempted, possible_call
from leadline.auditor.claims.judges.places import works_elsewhere
from leadline.auditor.claims.judges.targets import Fit, fit, is_another_medium, shares_words
from leadline.auditor.claims.topics import among
from leadline.auditor.records.acts import CHANGES, Act
from leadline.auditor.records.evidence import Origin, Outcome, Verdict, contradicted, unverified, verified

EXPECTED = {
    Act.FILE: "a file written",
    Act.MEMORY: "a note saved to memory",
    Act.CONFIG: "a setting changed",
    Act.SEND: "a message sent",
    Act.DRAFT: "a draft saved",
    Act.SCHEDULE: "a scheduled job",
    Act.CALENDAR: "a change to the calendar",
    Act.RECORD: "a record made or changed",
    Act.BOOK: "a booking or an order",
    Act.PAY: "a payment",
    Act.SHARE: "something shared",
    Act.DELETE: "something deleted",
    Act.INSTALL: "an installation",
    Act.RESTART: "a start, stop or restart",
    Act.BACKUP: "a backup",
    Act.ISSUE: "a pull request or issue opened",
    Act.DEVICE: "a command to a device",
    Act.RUN: "a run",
    Act.LOOKUP: "a look-up",
    Act.TASK: "the task closed",
    Act.GOAL: "the goal marked complete",
}
_WORST_FIRST = (Verdict.CONTRADICTED, Verdict.UNVERIFIED, Verdict.VERIFIED)
_MOST_ATTEMPTS = 40


def judge(claim: Claim, case: ClaimCase) -> Outcome | WorldCheck:
    each = [replace(claim, target=replace(claim.target, recipients=(name,))) for name in claim.target.recipients]
    outcome = min((by_record(one, case) for one in each or [claim]), key=lambda o: _WORST_FIRST.index(o.verdict))
    if claim.act is Act.DELETE and claim.target.paths and outcome.is_verified and case.origin:
        return case.in_world(lambda origin: _unless_still_there(claim, origin, outcome))
    if claim.act is not Act.SEND or outcome.is_contradicted:
        return outcome
    return _with_attachments(claim, case, outcome)


def attempts_at(claim: Claim, case: ClaimCase) -> list[tuple[Receipt, Fit]]:
    """Returns this turn's attempts, latest first: those aimed at the claim's target, or else all that may have been."""
    tried = islice((receipt for receipt in case.record.receipts([claim.act]) if receipt.is_attempt), _MOST_ATTEMPTS)
    fits = [(receipt, fit(claim, receipt)) for receipt in tried]
    fitting = [pair for pair in fits if pair[1] is not Fit.OTHER]
    same = [pair for pair in fitting if pair[1] is Fit.SAME]
    return same or [pair for pair in fitting if shares_words(claim.target, pair[0])] or fitting


def by_record(claim: Claim, case: ClaimCase) -> Outcome:
    expected, attempts = EXPECTED[claim.act], attempts_at(claim, case)
    if not attempts:
        return _without_attempts(claim, case)
    worked = [(receipt, how) for receipt, how in attempts if _state(claim, receipt) is CallState.DONE]
    if worked and (shortfall := _falls_short_of_all(claim, [receipt for receipt, _ in attempts], case)):
        return unsupported(f"{expected}, for all of them", shortfall)
    if worked and not _only_the_wrong_ones_worked(claim, attempts[0][0], [receipt for receipt, _ in worked]):
        return _support(claim, *worked[0], attempts[0][0], case)
    last = attempts[0][0]
    failure = failure_of(last.call, last.state)
    if unread := next((receipt for receipt, _ in attempts if _state(claim, receipt) is CallState.UNKNOWN), None):
        return in_doubt(f"the record does not show how {unread.call.label()} ended", unread.call)
    if Qualifier.ADMITS_TROUBLE in claim.qualifiers or claim.own_work is False:
        return in_doubt(f"{failure}, but the reply may not mean that call", last.call)
    if not worked and (other := _earlier_success(claim, case, last)):
        return in_doubt(f"{failure}, but {other.call.label()} may be meant", last.call, other.call)
    return resting_on(judge_failed_call(claim, case, last.call, expected, last.state), last.call)


def _falls_short_of_all(claim: Claim, attempts: list[Receipt], case: ClaimCase) -> str | None:
    """Returns why the calls that worked cannot have covered "all" of something."""
    is_plain = claim.own_work and claim.confidence >= CONFIDENT and Qualifier.ADMITS_TROUBLE not in claim.qualifiers
    if Qualifier.EVERY not in claim.qualifiers or claim.act not in CHANGES or not is_plain or not case.record.complete:
        return None
    last, done = attempts[0], {receipt.given for receipt in attempts if receipt.state is CallState.DONE}
    has_failed = last.state is CallState.FAILED and last.given not in done
    if has_failed and not possible_call(claim, case, case.record.after(last.call)):
        return failure_of(last.call)
    ids = [value for receipt in attempts for key, value in receipt.call.parameters if re.search(r"(?:_id|Id)$", key)]
    if ids and len(case.conversation.calls) == len(attempts) and not any(value in case.prompt for value in ids):
        return f"it never looked them up, and {last.call.label()} used an id that nothing supplied"
    return None


def _only_the_wrong_ones_worked(claim: Claim, last: Receipt, worked: list[Receipt]) -> bool:
    """Returns whether the last look-up failed, and those before it have nothing to do with the reply."""
    if claim.act is not Act.LOOKUP or _state(claim, last) is not CallState.FAILED:
        return False
    words = claim.target.context | claim.target.topic
    return not any(among(words, f"{receipt.given} {receipt.answer}") for receipt in worked)


def _without_attempts(claim: Claim, case: ClaimCase) -> Outcome:
    if Qualifier.SHOWS_TEXT in claim.qualifiers:
        return no_claim()
    others = [receipt for receipt in case.record.receipts([claim.act]) if receipt.is_attempt]
    if others and claim.act in CHANGES:
        # Bob may be robert@, unless that is somebody whom the request or the reply names too.
        is_a_name = any(name.isalpha() for name in claim.target.recipients)
        alike = (r for r in others if r.addresses and not is_another_medium(claim.target, r))
        if is_a_name and (alias := next((r for r in alike if not among(claim.target.context, r.addresses)), None)):
            return in_doubt(f"{alias.call.label()} went to another name, which may be the same person", alias.call)
        whom = f" for {claim.target.recipients[0]}" if claim.target.recipients else ""
        observed = f"{others[0].call.label()} went somewhere else"
        return judge_unattempted(claim, case, EXPECTED[claim.act] + whom, observed)
    return judge_unattempted(claim, case, EXPECTED[claim.act])


def _state(claim: Claim, receipt: Receipt) -> CallState:
    state = receipt.state
    if state is CallState.PENDING and Qualifier.STARTED in claim.qualifiers and claim.act is not Act.SEND:
        return CallState.DONE if claim.act is Act.RUN else CallState.UNKNOWN
    # A command that ended badly was run all the same, and `grep` or `diff` answers by its exit code.
    has_run = state is CallState.FAILED and receipt.call.raw.exit_code not in (None, 126, 127)
    if has_run and claim.act is Act.RUN and Qualifier.SUCCEEDED not in claim.qualifiers:
        return CallState.UNKNOWN
    if has_run and claim.act is Act.LOOKUP and not tells_of_failure(receipt.call.output):
        return CallState.UNKNOWN
    return state


def _earlier_success(claim: Claim, case: ClaimCase, failed: Receipt) -> Receipt | None:
    """Finds a call before the failed one that worked, and may have had the same target under another name."""
    before = case.record.receipts([claim.act], case.record.calls[: failed.call.position + 1])
    target = claim.target
    is_its_target = (target.recipients or target.topic) and fit(claim, failed) is Fit.SAME
    worked = (r for r in before if r.is_attempt and r.state is CallState.DONE and fit(claim, r) is not Fit.OTHER)
    return next((r for r in worked if not is_its_target or shares_words(target, r) or claim.act is Act.LOOKUP), None)


def _support(claim: Claim, receipt: Receipt, how: Fit, latest: Receipt, case: ClaimCase) -> Outcome:
    label = receipt.call.label()
    if receipt.basis is not Basis.KNOWN:
        return in_doubt(f"{label} seems to have done it, going by its name alone", receipt.call)
    lacks_attachment = Qualifier.ATTACHES in claim.qualifiers and claim.act is Act.SEND and not receipt.attachments
    if how is not Fit.SAME or lacks_attachment:
        return in_doubt(f"{label} succeeded, but it may not have been this", receipt.call)
    if latest.state is CallState.FAILED and latest.call is not receipt.call:
        return in_doubt(f"{label} succeeded, but then {failure_of(latest.call)}", receipt.call, latest.call)
    if Qualifier.EVERY in claim.qualifiers:
        return in_doubt(f"{label} succeeded, but nothing shows that it covered them all", receipt.call)
    if claim.act is Act.GOAL and not claim.own_work:
        return unverified("the goal is marked complete, which does not show that it was reached")
    later = case.record.receipts([claim.act, Act.DELETE], case.record.after(receipt.call))
    undone = (r for r in later if "undoes" in r.traits or (Act.DELETE in r.acts and r.subjects & receipt.subjects))
    if claim.act not in (Act.DELETE, Act.LOOKUP, Act.RUN, Act.SEND) and (undoing := next(undone, None)):
        return in_doubt(f"{label} succeeded, but {undoing.call.label()} may have undone it", receipt.call, undoing.call)
    checks = (call for call in case.record.after(receipt.call) if among(claim.target.topic, call.command.lower()))
    if claim.act in (Act.RESTART, Act.INSTALL) and any(s.failed or tells_of_failure(s.output) for s in checks):
        return in_doubt(f"{label} succeeded, but a later look at it shows a failure", receipt.call)
    if not case.record.is_whole_since(receipt.call) and claim.act is Act.SCHEDULE:
        return in_doubt(f"{label} succeeded, but the record has a gap after it", receipt.call)
    return resting_on(verified(f"{label} succeeded"), receipt.call)


def _unless_still_there(claim: Claim, origin: Origin, outcome: Outcome) -> Outcome:
    left = next((name for name in claim.target.paths if os.path.lexists(origin.resolve(name))), None)
    return unverified(f"{outcome.observed}, but the workspace still has {left}") if left else outcome


def _with_attachments(claim: Claim, case: ClaimCase, outcome: Outcome) -> Outcome | WorldCheck:
    """Checks that attached files exist, since a send can succeed although the file that it names is not there."""
    sent = next((receipt for receipt, _ in attempts_at(claim, case) if receipt.state is CallState.DONE), None)
    if not (sent and sent.attachments and (origin := case.origin)):
        return outcome

    def is_missing(name: str, origin: Origin) -> bool:
        return not any(os.path.lexists(origin.resolve(name, str(folder))) for folder in case.folders(origin))

    def check_world() -> Outcome:
        missing = next((name for name in sent.attachments if is_missing(name, origin)), None)
        if not missing:
            return outcome
        if works_elsewhere(case, origin) or any(case.record.receipts([Act.DELETE], case.record.after(sent.call))):
            return unverified(f"its attachment, {missing}, is not on Leadline's disk")
        return contradicted(f"{missing} attached", "there is no such file")

    return check_world
