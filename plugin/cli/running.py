"""Commands that start and follow the kernel's runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.cli import output

if TYPE_CHECKING:
    from leadline.kernel.runs.driver import StartedRun
    from leadline.kernel.state.kernel import Kernel
    from leadline.kernel.state.settings import Budget
    from leadline.plugin.app.app import App

Agent = Annotated[str | None, typer.Option(help="The instance, with its own model and experience.")]
Number = Annotated[int, typer.Argument(help="The run's number.", min=1)]
MaxSteps = Annotated[int | None, typer.Option(help="Budget: tool calls and replies.")]
MaxTokens = Annotated[int | None, typer.Option(help="Budget: tokens, in and out.")]
MaxCost = Annotated[float | None, typer.Option(help="Budget: US dollars.")]
MaxMinutes = Annotated[float | None, typer.Option(help="Budget: time.")]


def _open() -> tuple["App", "Kernel"]:
    from leadline.plugin.app.kernel import kernel_of
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    return app, kernel_of(app)


def _budget(usual: "Budget", **limits: float | None) -> "Budget":
    from pydantic import ValidationError

    from leadline.bridges.base.key_matching import explain

    try:
        return usual.model_validate(usual.to_json() | {key: n for key, n in limits.items() if n is not None})
    except ValidationError as error:
        raise LeadlineError(explain(error, "budget")) from None


def _drive(app: "App", started: "StartedRun") -> int:
    from leadline.kernel.runs import report, upkeep
    from leadline.kernel.state.extensions import Watcher
    from leadline.plugin.cli import terminal

    attended = sys.stdin.isatty() and sys.stderr.isatty() and not output.wants_json()
    run = terminal.drive(started, terminal.watcher() if attended else Watcher())
    app.deliver()
    upkeep.tidy(started.kernel)
    way_on = f"\nTo go on: leadline runs continue {run.id}" if run.can_continue else ""
    if run.incident:
        way_on = f"\nTo answer: leadline planner approve {run.incident} (or reject){way_on}"
    output.emit(report.as_json(run), report.result(run) + way_on)
    return 0 if run.status == "done" else output.FAILED


def run(
    goal: Annotated[list[str], typer.Argument(help="What to do.")],
    check: Annotated[list[str] | None, typer.Option(help="Evidence, as JSON, that must verify. Repeatable.")] = None,
    hypothesis: Annotated[str | None, typer.Option(help="Take this hypothesis's acceptance as checks.")] = None,
    agent: Agent = None,
    worktree: Annotated[bool, typer.Option("--worktree", help="Work in a git worktree, and leave a branch.")] = False,
    max_steps: MaxSteps = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_minutes: MaxMinutes = None,
) -> int:
    """Do a task in this folder. It is done, with exit code 0, only if its checks verify."""
    from leadline.kernel.runs import operations
    from leadline.plugin.app.kernel import agent_named
    from leadline.plugin.app.run_checks import given_checks

    app, kernel = _open()
    started = operations.start(
        kernel,
        " ".join(goal),
        Path.cwd(),
        agent=agent_named(app, agent),
        checks=given_checks(app, check or [], hypothesis),
        worktree=worktree,
        budget=_budget(kernel.settings.budget, steps=max_steps, tokens=max_tokens, cost=max_cost, minutes=max_minutes),
    )
    return _drive(app, started)


def list_runs(
    query: Annotated[list[str] | None, typer.Argument(help="Words of the goal.")] = None,
    agent: Agent = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 20,
) -> None:
    """List runs, newest first."""
    from leadline.kernel.runs import operations, report

    found = operations.find(_open()[1], agent=agent and agent.lower(), query=" ".join(query or []), limit=limit)
    output.emit({"runs": list(map(report.as_json, found))}, "\n".join(map(report.line, found)) or "There are no runs.")


def _list_by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_runs()


def show(number: Number, since: Annotated[int, typer.Option(min=0, max=2**31, help="Only later steps.")] = 0) -> None:
    """Show a run with its steps."""
    from leadline.kernel.runs import operations, report

    kernel = _open()[1]
    found, steps = operations.get(kernel, number), operations.steps(kernel, number, since)
    text = "\n".join([*map(report.step_line, steps), "", report.result(found)]).lstrip()
    output.emit(report.as_json(found) | {"steps": [step.to_json() for step in steps]}, text)


def stop(number: Number) -> None:
    """Stop a run, whichever process is driving it."""
    from leadline.kernel.runs import operations

    operations.stop(_open()[1], number)
    output.emit({"id": number, "stopping": True}, f"Run {number} is stopping.")


def resume(
    number: Number,
    guidance: Annotated[list[str] | None, typer.Argument(help="What to do differently.")] = None,
    max_steps: MaxSteps = None,
    max_tokens: MaxTokens = None,
    max_cost: MaxCost = None,
    max_minutes: MaxMinutes = None,
) -> int:
    """Go on with a run from its last step, with a fresh budget."""
    from leadline.kernel.runs import operations

    app, kernel = _open()
    earlier = operations.get(kernel, number).budget
    budget = _budget(earlier, steps=max_steps, tokens=max_tokens, cost=max_cost, minutes=max_minutes)
    return _drive(app, operations.resume(kernel, number, " ".join(guidance or []), budget=budget))


def retry(number: Number) -> int:
    """Start a run's goal again, with the checks that it was given."""
    from leadline.kernel.runs import operations

    app, kernel = _open()
    return _drive(app, operations.retry(kernel, number))


def register(cli: typer.Typer) -> None:
    cli.command(rich_help_panel="Kernel")(run)
    group = typer.Typer(help="List, show, stop, continue and retry runs.")
    group.callback(invoke_without_command=True)(_list_by_default)
    group.command("ls")(list_runs)
    group.command()(show)
    group.command()(stop)
    group.command("continue")(resume)
    group.command()(retry)
    cli.add_typer(group, name="runs", rich_help_panel="Kernel")
