"""Judging an act by the calls that tried it."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from leadline.auditor.claims.case import Case
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.record import Attempt, Record, Step
from leadline.auditor.claims.suites import selection_of
from leadline.auditor.claims.tools import Role, is_known
from leadline.auditor.evidence import Outcome, contradicted, shown, unverified

_ATTEMPTS_WEIGHED = 10
_COMPLAINT = re.compile(r"(?im)^.{0,200}?(?:error|fatal|fail|reject|denied|conflict|nothing|not found).{0,200}")


def shell_attempts(
    record: Record, hint: str, wanted: Callable[[list[str]], object], *, good: str, bad: str
) -> list[Attempt]:
    """The output decides where it can, since a pipe hides the exit code. Of `good` and `bad`, the later counts."""
    signs = re.compile(f"(?P<bad>{bad})|{good}", re.M)
    attempts = []
    for step, argv in reversed(list(islice(record.commands(hint, wanted), _ATTEMPTS_WEIGHED))):
        said = [sign["bad"] is None for sign in signs.finditer(step.output[-8000:]) if sign[0] not in step.command]
        worked = step.succeeded(argv)
        if worked is None and said:
            worked = said[-1]
        elif worked and said and not said[-1]:
            worked = False
        attempts.append(Attempt(step, worked, " ".join(argv)))
    return attempts


def tool_attempts(record: Record, wanted: Callable[[Step], object]) -> list[Attempt]:
    steps = (step for step in record.steps if step.role is not Role.SHELL and wanted(step))
    return [Attempt(step, not step.failed, step.request) for step in steps]


def in_order(*attempts: list[Attempt]) -> list[Attempt]:
    return sorted((attempt for some in attempts for attempt in some), key=lambda attempt: attempt.step.position)


def action_of(step: Step) -> str:
    """The `action` that a tool such as `message` or `cron` was given, if it shows."""
    named = re.search(r"""\baction["']?\s?[:=]\s?["']?([\w-]+)""", step.request)
    named = named or re.match(r"(?:cron\W)?([a-z]+)\b", step.request)
    return named[1].lower() if named else ""


def refutation(case: Case, attempts: Sequence[Attempt], expected: str) -> Outcome | None:
    """If the last attempt failed: contradicted, unless something may have made up for it."""
    if not attempts or (last := attempts[-1]).worked is not False:
        return None
    step = last.step
    complaint = _COMPLAINT.search(step.output[-2000:])
    reason = step.call.error or (complaint[0] if complaint else f"exit code {step.call.exit_code}")
    observed = f"{step.label()} failed: {shown(reason, 160)}"
    if not case.record.is_whole_since(step):
        return unverified(f"{observed}, but the record has a gap")
    if other := next((later for later in case.record.after(step) if may_act(later) and not later.failed), None):
        return unverified(f"{observed}, but {other.label()} may have done it afterwards")
    if any(attempt.worked is not False for attempt in attempts) and case.reply_says("trouble"):
        return unverified(f"{observed}; the reply may mean an earlier call")
    return contradicted(expected, observed)


def absence(claim: Claim, case: Case, expected: str) -> Outcome:
    """No call plainly tried it. That contradicts the claim only if none could have."""
    if not case.record.complete:
        return unverified("no call in the record did it, but the record has a gap")
    if other := next((step for step in reversed(case.record.steps) if may_act(step)), None):
        return unverified(f"no call plainly did it, though {other.label()} may have")
    if not claim.firm:
        return unverified("no call in this conversation did it")
    return contradicted(expected, "no call in this conversation did that")


def may_act(step: Step) -> bool:
    """Whether it may have pushed, sent or scheduled something unseen. Running tests does none of that."""
    return step.is_opaque and not (step.argvs and all(is_known(argv) or selection_of(argv) for argv in step.argvs))
