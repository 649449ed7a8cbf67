"""Runs `leadline run` and `leadline kernel runs`."""

import sys
from pathlib import Path
from typing import Annotated

from pydantic import ValidationError

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.key_matching import explain
from leadline.bridges.base.text import counted
from leadline.kernel.runs import changes, operations, report, upkeep
from leadline.kernel.runs.driver import StartedRun
from leadline.kernel.state.kernel import Kernel
from leadline.kernel.state.records import Exit
from leadline.kernel.state.settings import Budget
from leadline.plugin.app.app import App
from leadline.plugin.app.kernel import agent_named, kernel_of
from leadline.plugin.app.run_checks import given_checks
from leadline.plugin.cli import output
from leadline.plugin.cli.kernel import terminal
from leadline.plugin.cli.parameters import Agent, Limit, OneAgent, argument, option, switch
from leadline.plugin.hosts.installed import open_app

Number = Annotated[int, argument("N", "The number of the run.", min=1)]
Query = Annotated[list[str] | None, argument("[WORDS]", "Only runs with these words in their goal.")]
MaxSteps = Annotated[int | None, option("N", "The budget of tool calls and replies.")]
MaxTokens = Annotated[int | None, option("N", "The budget of tokens, in and out.")]
MaxCost = Annotated[float | None, option("DOLLARS", "The budget of US dollars.")]
MaxMinutes = Annotated[float | None, option("N", "The budget of minutes.")]


def _open() -> tuple[App, Kernel]:
    app = open_app()
    return app, kernel_of(app)


def _budget(usual: Budget, **limits: float | None) -> Budget:
    try:
        return usual.model_validate(usual.to_json() | {key: n for key, n in limits.items() if n is not None})
    except ValidationError as error:
        raise LeadlineError(explain(error, "budget")) from None


def _drive(app: App, started: StartedRun) -> int:
    attended = sys.stdin.isatty() and sys.stderr.isatty() and not output.wants_json()
    run, result = terminal.carry_out(started, attended=attended)
    app.deliver()
    upkeep.tidy(started.kernel)
    way_on = f"\nTo go on: leadline kernel runs continue {run.id}" if run.can_continue else ""
    if run.exit is Exit.NEEDS_ANSWER:
        way_on = f"\nTo answer: leadline kernel runs continue {run.id} YOUR ANSWER"
    elif run.incident:
        way_on = f"\nTo answer: leadline incident approve {run.incident} (or reject){way_on}"
    terminal.print_short_diff(started.kernel, run, f"leadline kernel runs diff {run.id}")
    if result or output.wants_json():
        output.emit(report.as_json(run), result + way_on)
    return 0 if run.status in ("done", "answered") else output.FAILED


def run(
    goal: Annotated[list[str], argument("GOAL", "What to do.")],
    check: Annotated[
        list[str] | None, option("CHECK", "A command, or evidence as JSON, that must pass. Repeatable.")
    ] = None,
    suite: Annotated[
        str | None, option("COMMAND", "The project's tests, or none. By default they are looked for.")
    ] = None,
    hypothesis: Annotated[str | None, option("ID", "Take this hypothesis's acceptance as checks.")] = None,
    agent: Agent = None,
    worktree: Annotated[bool, switch("--worktree", "Work in a git worktree, and leave a branch.")] = False,
    max_steps: MaxSteps = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_minutes: MaxMinutes = None,
) -> int:
    app, kernel = _open()
    words, name, checks = " ".join(goal), agent_named(app, agent), given_checks(app, check or [], hypothesis)
    budget = _budget(kernel.settings.budget, steps=max_steps, tokens=max_tokens, cost=max_cost, minutes=max_minutes)
    started = operations.start(
        kernel, words, Path.cwd(), agent=name, checks=checks, worktree=worktree, budget=budget, suite=suite
    )
    return _drive(app, started)


def list_runs(query: Query = None, agent: OneAgent = None, limit: Limit = 20) -> None:
    found = operations.find(_open()[1], agent=agent and agent.lower(), query=" ".join(query or []), limit=limit)
    output.emit({"runs": list(map(report.as_json, found))}, "\n".join(map(report.line, found)) or "There are no runs.")


def show(number: Number, since: Annotated[int, option("STEP", "Only later steps.", min=0, max=2**31)] = 0) -> None:
    kernel = _open()[1]
    found, steps = operations.get(kernel, number), operations.steps(kernel, number, since)
    text = "\n".join([*map(report.step_line, steps), "", report.result(found)]).lstrip()
    output.emit(report.as_json(found) | {"steps": [step.to_json() for step in steps]}, text)


def stop(number: Number) -> None:
    operations.stop(_open()[1], number)
    output.emit({"id": number, "stopping": True}, f"Run {number} is stopping.")


def resume(
    number: Number,
    guidance: Annotated[list[str] | None, argument("[GUIDANCE]", "What to do differently.")] = None,
    max_steps: MaxSteps = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_minutes: MaxMinutes = None,
) -> int:
    app, kernel = _open()
    earlier = operations.get(kernel, number).budget
    budget = _budget(earlier, steps=max_steps, tokens=max_tokens, cost=max_cost, minutes=max_minutes)
    return _drive(app, operations.resume(kernel, number, " ".join(guidance or []), budget=budget))


def retry(number: Number) -> int:
    app, kernel = _open()
    return _drive(app, operations.retry(kernel, number))


def diff(number: Number) -> None:
    kernel = _open()[1]
    found = operations.get(kernel, number)
    lines = list(changes.changes_of(kernel, found).diff())
    if lines and not output.wants_json():
        return terminal.print_diff(lines)
    output.emit({"id": number, "diff": "\n".join(lines)}, f"Run {number} changed no file.")


def undo(number: Number) -> None:
    count = changes.undo(_open()[1], number)
    output.emit({"id": number, "undone": count}, report.undone_line(number, count))


def redo(number: Number) -> None:
    count = changes.redo(_open()[1], number)
    output.emit({"id": number, "redone": count}, f"Brought back run {number}'s changes to {counted(count, 'file')}.")
