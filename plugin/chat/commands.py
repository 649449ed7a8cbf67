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
from leadline.plugin.chat import claims, details, did, lessons, overview, tasks
from leadline.plugin.chat.chat_command import DECIDE_ELSEWHERE, ChatCommand
from leadline.plugin.operations.actions import CONCLUSIONS
from leadline.plugin.operations.rechecks import CHAT_WAIT_SECONDS, recheck
from leadline.plugin.operations.sender import Sender

_FOR_EVERYONE = """Leadline checks what your agents claim.

/planner: what is wrong, and what was checked
/planner did: what the agents really did today
/planner did 7d job NAME (or agent NAME, chat NAME)
/planner digest: the daily digest, now
/planner show ID: a hypothesis or an incident
/planner list · search WORDS
/planner audit: check everything now
/planner recheck ID: check one now
/planner trends 7d: progress or churn
/planner incidents · tasks · claims · promises"""
_FOR_OPERATORS = """For operators
/planner ack N · snooze N 2h · close N why (N may be "all")
/planner approve N · reject N why
/planner confirm ID · refute ID why · abandon ID why
/planner accept TASK: let it stay closed
/planner lessons · lessons ID · forget ID
/planner false-alarm #N [undo]: the reply was true (see /planner claims)
/planner reopen ID · archive ID
/planner run GOAL: hand a task to the kernel
/planner runs · runs N · stop N · continue N · retry N"""


def _help(command: ChatCommand) -> str:
    return f"{_FOR_EVERYONE}\n\n{DECIDE_ELSEWHERE if command.sender.via == 'reader' else _FOR_OPERATORS}"


def _show(command: ChatCommand) -> str:
    return details.show(command.view, command.rest or command.subject)


def _search(command: ChatCommand) -> str:
    found = hypothesis_json.survey(command.view.auditor, search=command.rest or command.subject)
    lines = [f"{overview.line(h.id, ranks.rank_of(h, findings))} ({h.shown_status})" for h, findings in found]
    return f"{counted(len(found), 'match', 'matches')}\n{wording.capped(lines, 20)}".strip()


def _audit(command: ChatCommand) -> str:
    if run_with_deadline(None if command.sender.via == "shell" else CHAT_WAIT_SECONDS, lambda: run_cycle(command.app)):
        return overview.overview(command.view)
    return "The audit is still running. Anything critical will be sent as an alert; /planner shows the rest afterwards."


def _recheck(command: ChatCommand) -> str:
    with command.view.ledger.read() as tx:
        is_incident = command.subject.startswith("#") or (
            command.subject.isdigit() and tx.incidents.get(command.subject)
        )
        target = [find_incident(tx, command.subject)] if is_incident else find_hypothesis(tx, command.rest).id
    return recheck(command.app, target, command.sender, command.sight)


def _trends(command: ChatCommand) -> str:
    days, zone = trends.read_window(command.rest), command.app.config.alerts.zone
    with command.view.ledger.read() as tx:
        return trends.render(trends.measure(tx, days, zone), coverage.measure(tx, zone, days))


def _digest(command: ChatCommand) -> str:
    view = command.view
    findings = [finding for _, found in hypothesis_json.survey(view.auditor) for finding in found]
    with view.ledger.read() as tx:
        return digest.compose(tx, view.auditor, findings)


def _tasks(command: ChatCommand) -> str:
    command.require_privacy()
    with command.app.ledger.read() as tx:
        return tasks.section(tx, rows=40) or "The last audit found no Beads tracker. Set beads.dirs to name one."


def _about_runs(command: ChatCommand) -> str:
    from leadline.plugin.chat import runs  # It loads the kernel, which no other command needs.

    return runs.COMMANDS[command.verb](command)


def _accept(command: ChatCommand, decisions: Decisions) -> str:
    return decisions.accept(
        command.target if command.names_a_number else IncidentChoice(task=command.subject), command.reason
    )


def _false_alarm(command: ChatCommand, decisions: Decisions) -> str:
    with command.app.ledger.read() as tx:
        alerted = tx.incidents.get(number := command.subject)
    if alerted and alerted.code == "FALSE_CLAIM" and alerted.subject != f"reply {number}":
        raise LeadlineError(f"Say #{number} (in a shell, in quotes) for the incident, or r{number} for the reply.")
    return decisions.false_alarm(number, undo=(command.reason or "").lower() == "undo")


def _snooze(command: ChatCommand, decisions: Decisions) -> str:
    return decisions.snooze(command.target, read_snooze(command.reason) if command.reason else None)


def _answer_request(command: ChatCommand, decisions: Decisions) -> str:
    with command.view.ledger.read() as tx:
        # One at a time and by name: nobody should grant what they have not read.
        named = command.target.find(tx) if command.rest and command.subject.lower() != "all" else []
        requests = [incident for incident in named if incident.request or command.names_a_number]
        waiting = [wording.in_brief(incident) for incident in tx.incidents.live() if incident.request]
    if len(requests) == 1:
        return decisions.answer(requests[0].id, approve=command.verb == "approve", reason=command.reason)
    listing = f"Say which request, as in /planner {command.verb} N.\n{wording.capped(waiting, 10)}"
    raise LeadlineError(listing if waiting else "No request is waiting.")


def _conclude(command: ChatCommand, decisions: Decisions) -> str:
    return decisions.conclude(command.subject, CONCLUSIONS[command.verb], command.reason)


_DECISIONS: dict[str, Callable[[ChatCommand, Decisions], str]] = {
    "false-alarm": _false_alarm,
    "accept": _accept,
    "ack": lambda command, decisions: decisions.acknowledge(command.target),
    "snooze": _snooze,
    "close": lambda command, decisions: decisions.close(command.target, command.reason),
    **dict.fromkeys(("approve", "reject"), _answer_request),
    **dict.fromkeys(CONCLUSIONS, _conclude),
    "reopen": lambda command, decisions: decisions.reopen(command.rest or command.subject),
    "archive": lambda command, decisions: decisions.archive(command.rest or command.subject),
}
COMMANDS: dict[str, Callable[[ChatCommand], str]] = {
    "": lambda command: overview.overview(command.view),
    "did": did.answer,
    "digest": _digest,
    "help": _help,
    "show": _show,
    "list": lambda command: overview.listing(command.view, command.page),
    "search": _search,
    "audit": _audit,
    "recheck": _recheck,
    "trends": _trends,
    "incidents": lambda command: details.incidents(command.view, command.page),
    "tasks": _tasks,
    "claims": lambda command: claims.objections(command.view),
    "promises": lambda command: claims.promises(command.view),
    **dict.fromkeys(_DECISIONS, lambda command: command.decide(partial(_DECISIONS[command.verb], command))),
    **dict.fromkeys(("run", "runs", "stop", "continue", "retry"), _about_runs),
    "lessons": lessons.lessons,
    "forget": lessons.forget,
}
_ALIASES = {"status": "", "?": "help", "requests": "incidents", "receipts": "did"}
_ALIASES |= {"acknowledge": "ack", "re-check": "recheck", "trend": "trends"}


def answer_reader(app: App, words: str, circle: str) -> str:
    return answer(app, words, Sender.reader(circle)).text


def answer(app: App, words: str, sender: Sender) -> Message:
    """Answers a command. A mistake by the sender gives a message of the kind `error`, and never raises."""
    verb, _, rest = " ".join(plain(words).split()).partition(" ")
    verb = _ALIASES.get(verb.lower(), verb.lower())
    try:
        if verb not in COMMANDS:
            close = get_close_matches(verb[:40], COMMANDS, 1)
            hint = f"Did you mean /planner {close[0]}?" if close else "/planner help lists the commands."
            raise LeadlineError(f'"{one_line(verb, 40)}" is not a command. {hint}')
        return Message(mask(COMMANDS[verb](ChatCommand(app, sender, verb, rest))), kind="reply")
    except LeadlineError as error:
        return Message(mask(str(error)), kind="error")
