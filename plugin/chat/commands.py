"""The words after `/planner`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.decisions import Decisions, find_incident
from leadline.auditor.gate import coverage
from leadline.auditor.incidents import wording
from leadline.auditor.incidents.announcements import LONGEST_SNOOZE
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.circles import Sight
from leadline.auditor.records.hypothesis import Status
from leadline.auditor.records.incident import Incident
from leadline.auditor.reports import digest, hypothesis_json, ranks, trends
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.durations import read_duration
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, one_line, plain
from leadline.bridges.channels.channel import Message
from leadline.plugin.app.app import App
from leadline.plugin.app.audit_cycle import run_cycle
from leadline.plugin.chat import claims, details, lessons, overview, runs, tasks
from leadline.plugin.operations.rechecks import CHAT_WAIT_SECONDS, recheck
from leadline.plugin.operations.sender import Sender

HELP = """Leadline checks what your agents claim.

/planner: what is wrong, and what was checked
/planner digest: the daily digest, now
/planner show ID: a hypothesis or an incident
/planner list · search WORDS
/planner audit: check everything now
/planner recheck ID: check one now
/planner trends 7d: progress or churn
/planner incidents · tasks · claims · promises

For operators
/planner ack N · snooze N 2h · close N why (N may be "all")
/planner approve N · reject N why
/planner confirm ID · refute ID why · abandon ID why
/planner accept TASK: let it stay closed
/planner lessons · lessons ID · forget ID
/planner false-alarm #N: the reply was true (see /planner claims)
/planner reopen ID · archive ID
/planner run GOAL: hand a task to the kernel
/planner runs · runs N · stop N · continue N · retry N"""


@dataclass(frozen=True)
class Asked:
    app: App
    sender: Sender
    verb: str
    rest: str

    @property
    def sight(self) -> Sight:
        return self.sender.sight(self.app.config)

    @property
    def view(self) -> App:
        """Whatever is shown is read through this, so that it holds nothing from another conversation."""
        return self.app.seen_with(self.sight)

    def require_privacy(self) -> None:
        """For what has no circle, and may quote any conversation."""
        if self.sight is not None:
            raise LeadlineError("That may quote private conversations, so only an operator can ask, in a direct chat.")

    @property
    def subject(self) -> str:
        if not self.rest:
            raise LeadlineError(f"Say which one, as in /planner {self.verb} ID. /planner help shows the commands.")
        return self.rest.split()[0]

    @property
    def reason(self) -> str | None:
        return "".join(self.rest.split(maxsplit=1)[1:]) or None

    @property
    def page(self) -> int:
        return int(self.rest) if re.fullmatch(r"\d{1,6}", self.rest) else 1

    @contextmanager
    def deciding(self) -> Iterator[tuple[Transaction, Decisions]]:
        if not (operator := self.sender.as_operator(self.app.config)):
            who = (
                f'To make you one, add "{self.sender.address}" to "operators" in the config.' if self.sender.id else ""
            )
            raise LeadlineError(f"Only an operator may do that. {who}".strip())
        with self.app.ledger.write() as tx:
            try:
                yield tx, Decisions(tx, self.app.auditor, operator, self.sight)
            except NotFoundError:
                if self.sight is None:
                    raise
                # The error would suggest like names.
                raise NotFoundError(f'"{one_line(self.subject, 40)}" was not found.') from None

    def incidents(self, tx: Transaction) -> list[Incident]:
        """By number, or all of them, or all of a hypothesis's."""
        if self.subject.lstrip("#").isdigit():
            return [find_incident(tx, self.subject)]
        if self.subject.lower() == "all":
            return tx.incidents.live()
        return tx.incidents.live(hypothesis=find_hypothesis(tx, self.subject).id)


def _show(asked: Asked) -> str:
    return details.show(asked.view, asked.rest or asked.subject)


def _search(asked: Asked) -> str:
    found = hypothesis_json.survey(asked.view.auditor, search=asked.rest or asked.subject)
    lines = [f"{overview.line(h.id, ranks.standing_of(h, findings))} ({h.shown_status})" for h, findings in found]
    return f"{counted(len(found), 'match', 'matches')}\n{wording.capped(lines, 20)}".strip()


def _audit(asked: Asked) -> str:
    if run_with_deadline(None if asked.sender.via == "shell" else CHAT_WAIT_SECONDS, lambda: run_cycle(asked.app)):
        return overview.overview(asked.view)
    return "The audit is still running. Anything critical will be sent as an alert; /planner shows the rest afterwards."


def _recheck(asked: Asked) -> str:
    with asked.view.ledger.read() as tx:
        is_incident = asked.subject.startswith("#") or (asked.subject.isdigit() and tx.incidents.get(asked.subject))
        target = [find_incident(tx, asked.subject)] if is_incident else find_hypothesis(tx, asked.rest).id
    return recheck(asked.app, target, asked.sender, asked.sight)


def _trends(asked: Asked) -> str:
    days, zone = trends.read_window(asked.rest), asked.app.config.alerts.zone
    with asked.view.ledger.read() as tx:
        return trends.render(trends.measure(tx, days, zone), coverage.measure(tx, zone, days))


def _digest(asked: Asked) -> str:
    view = asked.view
    findings = [finding for _, found in hypothesis_json.survey(view.auditor) for finding in found]
    with view.ledger.read() as tx:
        return digest.compose(tx, view.auditor, findings)


def _tasks(asked: Asked) -> str:
    asked.require_privacy()
    with asked.app.ledger.read() as tx:
        return tasks.section(tx, rows=40) or "The last audit found no Beads tracker. Set beads.dirs to name one."


def _accept(asked: Asked) -> str:
    with asked.deciding() as (tx, decisions):
        is_number = asked.subject.lstrip("#").isdigit()
        found = asked.incidents(tx) if is_number else tx.incidents.live(subject=f"task {asked.subject}")
        return decisions.accept(found, asked.reason)


def _false_alarm(asked: Asked) -> str:
    with asked.deciding() as (_, decisions):
        return decisions.false_alarm(asked.subject)


def _acknowledge(asked: Asked) -> str:
    with asked.deciding() as (tx, decisions):
        return decisions.acknowledge(asked.incidents(tx))


def _snooze(asked: Asked) -> str:
    with asked.deciding() as (tx, decisions):
        return decisions.snooze(asked.incidents(tx), _span(asked.reason) if asked.reason else None)


def _span(text: str) -> timedelta:
    span = read_duration(text.lower().removeprefix("for "), usual_unit="h")
    if span and span <= LONGEST_SNOOZE:
        return span
    raise LeadlineError(f"Say how long, as 30m, 8h or 2d, up to {LONGEST_SNOOZE.days} days.")


def _close(asked: Asked) -> str:
    with asked.deciding() as (tx, decisions):
        return decisions.close(asked.incidents(tx), asked.reason)


def _answer(*, approve: bool) -> Callable[[Asked], str]:
    def answer_request(asked: Asked) -> str:
        with asked.deciding() as (whole, decisions):
            tx = whole.with_sight(asked.sight)
            # One at a time and by name: nobody should grant what they have not read.
            named = asked.incidents(tx) if asked.rest and asked.subject.lower() != "all" else []
            requests = [i for i in named if i.request or asked.subject.lstrip("#").isdigit()]
            if len(requests) == 1:
                return decisions.answer(requests[0], approve=approve, reason=asked.reason)
            waiting = [wording.in_brief(incident) for incident in tx.incidents.live() if incident.request]
        listing = f"Say which request, as in /planner {asked.verb} N.\n{wording.capped(waiting, 10)}"
        raise LeadlineError(listing if waiting else "No request is waiting.")

    return answer_request


def _conclude(status: Status) -> Callable[[Asked], str]:
    def conclude(asked: Asked) -> str:
        with asked.deciding() as (_, decisions):
            return decisions.conclude(asked.subject, status, asked.reason)

    return conclude


def _reopen(asked: Asked) -> str:
    with asked.deciding() as (_, decisions):
        return decisions.reopen(asked.rest or asked.subject)


def _archive(asked: Asked) -> str:
    with asked.deciding() as (_, decisions):
        return decisions.archive(asked.rest or asked.subject)


COMMANDS: dict[str, Callable[[Asked], str]] = {
    "": lambda asked: overview.overview(asked.view),
    "digest": _digest,
    "help": lambda asked: HELP,
    "show": _show,
    "list": lambda asked: overview.listing(asked.view, asked.page),
    "search": _search,
    "audit": _audit,
    "recheck": _recheck,
    "trends": _trends,
    "incidents": lambda asked: details.incidents(asked.view, asked.page),
    "tasks": _tasks,
    "claims": lambda asked: claims.objections(asked.view),
    "promises": lambda asked: claims.promises(asked.view),
    "false-alarm": _false_alarm,
    "accept": _accept,
    "ack": _acknowledge,
    "snooze": _snooze,
    "close": _close,
    "approve": _answer(approve=True),
    "reject": _answer(approve=False),
    "confirm": _conclude(Status.CONFIRMED),
    "refute": _conclude(Status.REFUTED),
    "abandon": _conclude(Status.ABANDONED),
    "reopen": _reopen,
    "archive": _archive,
    **runs.COMMANDS,
    "lessons": lessons.lessons,
    "forget": lessons.forget,
}
_ALIASES = {
    "status": "",
    "acknowledge": "ack",
    "re-check": "recheck",
    "trend": "trends",
    "requests": "incidents",
    "?": "help",
}


def answer(app: App, words: str, sender: Sender) -> Message:
    """Never raises for what the sender got wrong: that is a message of the kind `error`."""
    verb, _, rest = " ".join(plain(words).split()).partition(" ")
    verb = _ALIASES.get(verb.lower(), verb.lower())
    try:
        if verb not in COMMANDS:
            close = get_close_matches(verb[:40], COMMANDS, 1)
            hint = f"Did you mean /planner {close[0]}?" if close else "/planner help lists the commands."
            raise LeadlineError(f'"{one_line(verb, 40)}" is not a command. {hint}')
        return Message(mask(COMMANDS[verb](Asked(app, sender, verb, rest))), kind="reply")
    except LeadlineError as error:
        return Message(mask(str(error)), kind="error")
