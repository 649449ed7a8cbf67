"""What an operator does through a form or the JSON API. Decisions are the very commands of `/planner`."""

from collections.abc import Sequence
from typing import Literal

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.decisions import Decisions, find_incident
from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.runs import operations
from leadline.kernel.state.records import Run
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import agent_named
from leadline.plugin.app.run_checks import given_checks
from leadline.plugin.app.run_driver import RunDriver
from leadline.plugin.chat.commands import COMMANDS, Asked
from leadline.plugin.operations.rechecks import recheck
from leadline.plugin.operations.sender import Sender

IncidentAction = Literal["ack", "snooze", "recheck", "close", "accept", "approve", "reject"]
HypothesisAction = Literal["recheck", "confirm", "refute", "abandon", "reopen", "archive"]
RunAction = Literal["stop", "continue", "retry"]


def command(app: App, verb: str, subject: str, reason: str = "") -> str:
    if subject.split() != [subject]:
        raise LeadlineError("A name is one word.")
    return COMMANDS[verb](Asked(app, Sender.portal(), verb, " ".join([subject, *reason.split()])))


def on_incident(app: App, number: str, action: IncidentAction, reason: str = "") -> str:
    """For a snooze, `reason` is how long."""
    with app.ledger.read() as tx:
        incident = find_incident(tx, number)
    return command(app, action, f"#{incident.id}", reason if action != "recheck" else "")


def on_hypothesis(app: App, name: str, action: HypothesisAction, reason: str = "") -> str:
    with app.ledger.read() as tx:
        name = find_hypothesis(tx, name).id
    if action == "recheck":
        # As a command, an id that is a number would be taken for an incident's.
        return recheck(app, name, Sender.portal(), None)
    return command(app, action, name, reason if action not in ("reopen", "archive") else "")


def announce(app: App, sentence: str) -> str:
    operator = Sender.portal().as_operator(app.config)
    assert operator
    with app.ledger.write() as tx:
        return Decisions(tx, app.auditor, operator).decided(sentence)


def runner_of(app: App) -> RunDriver:
    assert app.runner
    return app.runner


def start_run(app: App, goal: str, agent: str, folder: str, checks: Sequence[str], *, worktree: bool) -> Run:
    runner, agent = runner_of(app), agent_named(app, agent)
    if "\0" in folder:
        raise LeadlineError("A folder's name cannot hold a NUL character.")
    place, given = app.origin(app.auditor.agents.get(agent)).resolve(folder), given_checks(app, checks)
    runner.require_room()
    started = operations.start(
        runner.kernel, goal, place, agent=agent, checks=given, worktree=worktree, unattended=True
    )
    runner.launch(started)
    return started.run


def on_run(app: App, number: int, action: RunAction, guidance: str = "") -> Run:
    """After a retry, it is the new run."""
    runner = runner_of(app)
    if action == "stop":
        return operations.stop(runner.kernel, number)
    runner.require_room()
    if action == "continue":
        started = operations.resume(runner.kernel, number, guidance)
    else:
        started = operations.retry(runner.kernel, number, unattended=True)
    runner.launch(started)
    return started.run
