"""Finds and runs the command that the words after `/planner` name."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.decisions import Decisions, IncidentChoice, find_incident, read_snooze
from leadline.auditor.gate import coverage
from leadline.auditor.incidents import wording
from leadline.auditor.reports import digest, hypothesis_json, ranks, trends
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.secrets import mask
from leadline.bridges.base.text import counted, one_line, plain
from leadline.bridges.channels.channel import Message
from leadline.plugin.app.app import App
from leadline.plugin.app.audit_cycle import run_cycle
from leadline.plugin.chat import claims, details, lessons, overview, runs, tasks
from leadline.plugin.chat.asked import Asked
from leadline.plugin.operations.actions import CONCLUSIONS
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


def _show(asked: Asked) -> str:
    return details.show(asked.view, asked.rest or asked.subject)


def _search(asked: Asked) -> str:
    found = hypothesis_json.survey(asked.view.auditor, search=asked.rest or asked.subject)
    lines = [f"{overview.line(h.id, ranks.rank_of(h, findings))} ({h.shown_status})" for h, findings in found]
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


def _accept(asked: Asked, decisions: Decisions) -> str:
    return decisions.accept(asked.target if asked.names_a_number else IncidentChoice(task=asked.subject), asked.reason)


def _snooze(asked: Asked, decisions: Decisions) -> str:
    return decisions.snooze(asked.target, read_snooze(asked.reason) if asked.reason else None)


def _answer_request(asked: Asked, decisions: Decisions) -> str:
    with asked.view.ledger.read() as tx:
        # One at a time and by name: nobody should grant what they have not read.
        named = asked.target.find(tx) if asked.rest and asked.subject.lower() != "all" else []
        requests = [incident for incident in named if incident.request or asked.names_a_number]
        waiting = [wording.in_brief(incident) for incident in tx.incidents.live() if incident.request]
    if len(requests) == 1:
        return decisions.answer(requests[0].id, approve=asked.verb == "approve", reason=asked.reason)
    listing = f"Say which request, as in /planner {asked.verb} N.\n{wording.capped(waiting, 10)}"
    raise LeadlineError(listing if waiting else "No request is waiting.")


def _conclude(asked: Asked, decisions: Decisions) -> str:
    return decisions.conclude(asked.subject, CONCLUSIONS[asked.verb], asked.reason)


_DECISIONS: dict[str, Callable[[Asked, Decisions], str]] = {
    "false-alarm": lambda asked, decisions: decisions.false_alarm(asked.subject),
    "accept": _accept,
    "ack": lambda asked, decisions: decisions.acknowledge(asked.target),
    "snooze": _snooze,
    "close": lambda asked, decisions: decisions.close(asked.target, asked.reason),
    **dict.fromkeys(("approve", "reject"), _answer_request),
    **dict.fromkeys(CONCLUSIONS, _conclude),
    "reopen": lambda asked, decisions: decisions.reopen(asked.rest or asked.subject),
    "archive": lambda asked, decisions: decisions.archive(asked.rest or asked.subject),
}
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
    **dict.fromkeys(_DECISIONS, lambda asked: asked.decide(partial(_DECISIONS[asked.verb], asked))),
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
    """Answers a command. A mistake by the sender gives a message of the kind `error`, and never raises."""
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
