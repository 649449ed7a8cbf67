"""The two grounds on which the record contradicts a claim: the call failed, or no call could have done it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from leadline.auditor.claims.claim import CONFIDENT, Claim, Qualifier, When
from leadline.auditor.claims.effects.guess import changes_of
from leadline.auditor.claims.effects.receipts import Basis, Receipt
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.effects.results import CallState, complaint_in, unfinished
from leadline.auditor.claims.judges import earlier
from leadline.auditor.claims.judges.case import ClaimCase, in_doubt, no_claim, unsupported
from leadline.auditor.claims.judges.targets import is_plausible
from leadline.auditor.claims.topics import among, comparable
from leadline.auditor.claims.vocabulary import cues_in
from leadline.auditor.records.acts import CHANGES, Act, Subject, acts_named
from leadline.auditor.records.evidence import Outcome, contradicted, unverified
from leadline.bridges.base.text import safe_line

# People use one word for these: a meeting is "booked", and a cancelled event is "updated".
_RELATED_ACTS = {
    Act.FILE: "memory config record draft share backup",
    Act.MEMORY: "config record",
    Act.CONFIG: "record device schedule install",
    Act.SEND: "share issue",
    Act.DRAFT: "record send",
    Act.SCHEDULE: "calendar",
    Act.CALENDAR: "schedule book",
    Act.RECORD: "calendar issue task schedule config memory share delete device book",
    Act.BOOK: "calendar pay",
    Act.PAY: "book",
    Act.SHARE: "send deploy push",
    Act.DELETE: "record calendar task config",
    Act.INSTALL: "deploy",
    Act.RESTART: "deploy device",
    Act.BACKUP: "commit push share",
    Act.ISSUE: "record",
    Act.DEVICE: "config",
    Act.TASK: "record",
    Act.DEPLOY: "share send restart",
}
_TELLING_LINE = re.compile(r"(?im)^.{0,200}?(?:error|fatal|fail|reject|denied|conflict|nothing|not found).{0,200}")
_NO_CALL = "the agent used no tool that does that"
_NOT_DONE = (CallState.FAILED, CallState.SKIPPED)
_LATEST_ATTEMPTS = 10


def related_acts(claim: Claim) -> frozenset[Act]:
    """Returns the acts whose calls may be what the claim means."""
    acts = claim.alternatives | acts_named(_RELATED_ACTS.get(claim.act, ""))
    if claim.act is Act.SEND:
        # A draft or a label is just what must not pass for a send.
        return (acts | changes_of(claim.target.subjects) & {Act.CALENDAR, Act.PAY}) - {Act.DRAFT} | {Act.SEND}
    if claim.act is Act.RUN and Qualifier.CHECKS in claim.qualifiers:
        acts |= {Act.LOOKUP}
    if claim.act is Act.RUN and not {Qualifier.RAN, Qualifier.STARTED} & claim.qualifiers:
        acts |= CHANGES
    of_subjects = changes_of(claim.target.subjects - {Subject.REPO}) if claim.act in _RELATED_ACTS else set()
    return acts | {claim.act} | of_subjects


def possible_call(claim: Claim, case: ClaimCase, calls: Iterable[RecordedCall] | None = None) -> Receipt | None:
    """Finds a call that may have done what is claimed, though it does not plainly show that."""
    starts = {Act.RUN} if claim.act is Act.RESTART and Qualifier.STARTED in claim.qualifiers else set()
    for receipt in case.record.receipts(related_acts(claim) | starts, calls):
        # If both the call's act and the claim's meaning are guesses, the call is no excuse.
        is_remote_chance = receipt.basis is Basis.POSSIBLE and claim.act not in receipt.acts
        is_idle = claim.act not in (Act.FILE, Act.LOOKUP, Act.RUN) and receipt.only_reads
        is_the_opposite = "undoes" in receipt.traits and "off" not in claim.target.ways
        if is_remote_chance or is_idle or is_the_opposite or receipt.state in _NOT_DONE:
            continue
        if is_plausible(claim, receipt) and not (receipt.state is CallState.PENDING and receipt.is_attempt):
            return receipt
    return None


def failure_of(call: RecordedCall, state: CallState = CallState.FAILED) -> str:
    if state is CallState.SKIPPED:
        return f"{call.label()} was a dry run, or changed nothing"
    if state is CallState.PENDING:
        return f"{call.label()} is only queued, or still running"
    telling = _TELLING_LINE.search(call.output[-2000:])
    reason = call.raw.error or complaint_in(call.output) or (telling[0] if telling else call.output.strip()[-160:])
    reason = reason or f"exit code {call.raw.exit_code}"
    return f"{call.label()} failed: {safe_line(reason, 160)}"


def judge_failed_call(
    claim: Claim, case: ClaimCase, call: RecordedCall, expected: str, state: CallState = CallState.FAILED
) -> Outcome:
    """Contradicts a claim whose last attempt failed, unless something may have made up for that."""
    observed = failure_of(call, state)
    if not case.record.is_whole_since(call):
        return in_doubt(f"{observed}, but the record has a gap", call)
    if other := possible_call(claim, case, case.record.calls[call.position + (state is not CallState.PENDING) :]):
        return in_doubt(f"{observed}, but {other.call.label()} may have done it afterwards", call, other.call)
    if claim.when is not When.THIS_TURN and earlier.did_it(claim, case):
        return in_doubt(f"{observed}, but an earlier turn did the like", call)
    # The agent may have seen it finish in some way that the record does not show.
    # And a look-up that fails may be the very answer, as when a server is down.
    is_in_doubt = state is CallState.PENDING or claim.act is Act.LOOKUP
    return unsupported(expected, observed) if is_in_doubt else contradicted(expected, observed)


def judge_unattempted(claim: Claim, case: ClaimCase, expected: str, observed: str = _NO_CALL) -> Outcome:
    """Judges a claim that no call of this turn plainly tried. It is contradicted only if none could have done it."""
    if claim.when is When.EARLIER:
        return earlier.judge(claim, case, expected)
    if other := possible_call(claim, case):
        return in_doubt(f"no tool call plainly did it, though {other.call.label()} may have", other.call)
    return judge_missing_call(claim, case, expected, observed)


def judge_missing_call(claim: Claim, case: ClaimCase, expected: str, observed: str) -> Outcome:
    if not case.record.complete:
        return unverified("no tool call in the record did it, but this turn's record has a gap")
    if (claim.when is When.UNSTATED and earlier.did_it(claim, case)) or earlier.was_left_running(claim, case):
        return unverified("no tool call in this turn did it, but an earlier one may be meant")
    if tells_of_a_start(claim, case):
        return unverified("it speaks of work that was started, and is still going on")
    if claim.own_work is False or (claim.own_work is None and _was_looked_up(claim, case)):
        return unverified("no tool call in this turn did it") if Qualifier.EXACT in claim.qualifiers else no_claim()
    if claim.confidence < CONFIDENT:
        return unverified("no tool call in this turn did it, but the words may mean something else")
    return unsupported(expected, observed)


def tells_of_a_start(claim: Claim, case: ClaimCase) -> bool:
    """Returns whether the words are about starting something, in a turn that has left a command or a delegate at it."""
    calls = (call for call in case.record.calls if call.raw.exit_code is None and not call.raw.followed)
    is_going_on = (unfinished(call.raw.details, call.output) is CallState.PENDING for call in calls)
    return "started" in cues_in(claim.quote.lower()) and any(is_going_on)


def _was_looked_up(claim: Claim, case: ClaimCase) -> bool:
    """Returns whether words that name no doer may only pass on what the user said or a look-up showed."""
    target = claim.target
    is_asked = claim.when is When.THIS_TURN
    if not is_asked and target.topic and among(target.topic, comparable(case.prompt)) == target.topic:
        return True
    for receipt in case.conversation.receipts([Act.LOOKUP], case.conversation.calls[-20:]):
        if receipt.state is CallState.DONE and receipt.items != []:
            shared = among(target.topic, f"{receipt.given} {receipt.answer}")
            is_echo = target.topic and 2 * len(shared) >= len(target.topic)
            if is_echo or target.subjects & receipt.subjects:
                return True
    return False


@dataclass(frozen=True)
class Attempt:
    """An attempt at an act of git or at a build, which is read from what the program printed."""

    call: RecordedCall
    worked: bool | None
    """None when the record does not show."""
    argv: list[str]


def shell_attempts(
    record: ToolRecord, hint: str, wanted: Callable[[list[str]], object], *, good: str, bad: str
) -> list[Attempt]:
    """Lists attempts, oldest first. A pipe hides the exit code, so the later match of `good` or `bad` also counts."""
    signs = re.compile(f"(?P<bad>{bad})|{good}", re.M)
    attempts = []
    for call, argv in reversed(list(islice(record.commands(hint, wanted), _LATEST_ATTEMPTS))):
        said = [sign["bad"] is None for sign in signs.finditer(call.output[-8000:]) if sign[0] not in call.command]
        worked = call.succeeded(argv)
        if worked is None and said:
            worked = said[-1]
        elif worked and said and not said[-1]:
            worked = False
        attempts.append(Attempt(call, worked, argv))
    return attempts


def judge_failed_attempt(claim: Claim, case: ClaimCase, attempts: Sequence[Attempt], expected: str) -> Outcome | None:
    """Judges the claim if the last attempt failed, and otherwise returns None."""
    if not attempts or (last := attempts[-1]).worked is not False:
        return None
    if Qualifier.ADMITS_TROUBLE in claim.qualifiers and any(attempt.worked is not False for attempt in attempts):
        return in_doubt(f"{failure_of(last.call)}; the reply may mean an earlier call", last.call)
    return judge_failed_call(claim, case, last.call, expected)
