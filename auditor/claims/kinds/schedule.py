"""A reminder or a job was scheduled."""

import json
import re

from leadline.auditor.claims.attempts import absence, action_of, in_order, refutation, shell_attempts, tool_attempts
from leadline.auditor.claims.case import Case, Look
from leadline.auditor.claims.reading import Claim
from leadline.auditor.claims.record import Step
from leadline.auditor.claims.tools import Role, is_known
from leadline.auditor.evidence import Outcome, unverified, verified

_HINT = r"cron|automations|\bat |systemd-run|\.timer|launchctl|remindctl|schtasks"
_SCHEDULER = re.compile(
    r"(?:\S*/)?(?:crontab(?! -[lr])|at|systemd-run|launchctl (?:load|bootstrap)|remindctl add|schtasks"
    r"|systemctl .{0,60}(?:enable|start) .{0,80}\.timer"
    r"|(?:npx )?openclaw (?:cron|automations) (?:add|create|edit))(?: |$)"
)
_BAD = r"errors in crontab|bad (?:minute|hour|day)|command not found|Garbled time|(?i:^error\b)"
_NOT_ADDING = frozenset(("list", "status", "get", "runs", "run", "remove", "delete", "wake"))
# A schedule can be a file: a workflow, a crontab, or notes that the heartbeat reads.
_SCHEDULE_FILE = re.compile(r"cron|\.timer|\.plist|workflows/|HEARTBEAT|remind|schedul|\.ics", re.I)
_EXPECTED = "a scheduled job"


def judge(claim: Claim, case: Case) -> Outcome | Look:
    attempts = in_order(
        tool_attempts(case.record, _schedules),
        shell_attempts(case.record, _HINT, _is_scheduler, good=r"^job \d+ at ", bad=_BAD),
    )
    if attempts:
        last = attempts[-1]
        unread = unverified(f"the record does not show how {last.step.label()} ended")
        outcome = refutation(case, attempts, _EXPECTED) or (
            verified(f"{last.step.label()} succeeded") if last.worked else unread
        )
        later = case.record.after(last.step)
        if any(step.role is Role.SCHEDULE and action_of(step) in ("remove", "delete") for step in later):
            outcome = unverified("a job was made, but one was removed afterwards")
    elif any(_SCHEDULE_FILE.search(step.command) for step in case.record.steps if step.written or ">" in step.command):
        outcome = unverified("no job was made, but a file that was written may hold the schedule")
    else:
        outcome = absence(claim, case, _EXPECTED)
    read_jobs = case.jobs
    if not read_jobs or (attempts and attempts[-1].step.role is not Role.SCHEDULE):
        return outcome

    def look() -> Outcome:
        jobs = read_jobs()
        if jobs is None:
            return outcome
        if attempts and attempts[-1].worked:
            return (
                outcome if jobs else unverified("the call succeeded, but the job store is empty; the job may have run")
            )
        if not attempts and any(_resembles(job, claim) for job in jobs):
            return unverified("no call in this conversation made it, but the job store has one like it")
        return outcome

    return look


def _schedules(step: Step) -> bool:
    if step.role is Role.SCHEDULE:
        return action_of(step) not in _NOT_ADDING
    name = step.call.name.lower()
    return step.role is Role.UNKNOWN and bool(re.search(r"(?:add|create|set)\w*(?:remind|cron|job)|schedule_", name))


def _is_scheduler(argv: list[str]) -> bool:
    return not is_known(argv) and bool(_SCHEDULER.match(" ".join(argv[:8])))


def _resembles(job: object, claim: Claim) -> bool:
    """By a word of the claim outside its phrase, such as "dentist"."""
    words = claim.clause.words
    described = json.dumps(job, ensure_ascii=False, default=str).lower()
    topics = re.findall(r"[^\W\d]{5,}", f"{words[: claim.match.start()]} {words[claim.match.end() :]}")
    return any(topic in described for topic in topics)
