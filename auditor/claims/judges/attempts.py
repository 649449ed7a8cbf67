"""Reads attempts at an act of git or a build from what the program printed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from leadline.auditor.claims.claim import Claim, Qualifier
from leadline.auditor.claims.effects.record import ToolRecord
from leadline.auditor.claims.effects.recorded_call import RecordedCall
from leadline.auditor.claims.judges.case import ClaimCase, in_doubt
from leadline.auditor.claims.judges.grounds import failure_of, judge_failed_call
from leadline.auditor.records.evidence import Outcome

_LATEST_ATTEMPTS = 10


@dataclass(frozen=True)
class Attempt:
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
