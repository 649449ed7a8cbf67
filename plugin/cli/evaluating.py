"""`leadline eval`."""

from typing import Annotated

import typer

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.cli import output

_LONGEST_RETEST_HOURS = 24 * 3660


def transfer(
    kind: Annotated[
        list[str] | None, typer.Option(help="redact, merge, tag, ticket or header; repeat it for several.")
    ] = None,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="Paired trials of each kind.")] = 6,
    seed: Annotated[int, typer.Option(help="What the cases are generated from.")] = 1,
    cases: Annotated[str | None, typer.Option(metavar="FILE", help="Your own cases; each is one trial.")] = None,
    retest: Annotated[
        list[float] | None, typer.Option(metavar="HOURS", help="Test again with the clock moved on; may be repeated.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="The step budget of each run.")] = 12,
    agent: Annotated[str | None, typer.Option(help="Whose model to use. Its experience is left alone.")] = None,
    afresh: Annotated[bool, typer.Option("--afresh", help="Drop saved results, rather than resume.")] = False,
) -> None:
    """Measure whether experience carries over to a new task. Run the same command again to resume."""
    from dataclasses import replace

    from leadline.kernel.evaluation import case_generator, report
    from leadline.kernel.evaluation.cases import read_cases
    from leadline.kernel.evaluation.transfer import Evaluation
    from leadline.plugin.app.experience_extensions import remembering
    from leadline.plugin.app.kernel import agent_named, kernel_of
    from leadline.plugin.hosts.installed import open_app

    hours = sorted(set(retest or []))
    if not all(0 < each <= _LONGEST_RETEST_HOURS for each in hours):
        raise LeadlineError(f"--retest takes hours, above 0 and up to {_LONGEST_RETEST_HOURS:,}.")
    chosen = read_cases(output.read_input(cases), cases) if cases else []
    chosen += case_generator.generate(kind or ([] if cases else list(case_generator.KINDS)), trials, seed)
    if len({case.name for case in chosen}) < len(chosen):
        raise LeadlineError("Each case needs a name of its own.")
    app = open_app()
    budget = app.config.kernel.budget.model_copy(update={"steps": steps})
    settings = app.config.kernel.model_copy(update={"budget": budget, "mcp_servers": {}})
    memory = replace(remembering(app), settings=app.config.experience.model_copy(update={"learn": True}))
    evaluation = Evaluation(replace(kernel_of(app), settings=settings), memory, agent_named(app, agent), chosen, hours)
    with output.progress("Evaluating") as advance:
        results = evaluation.run(advance, afresh=afresh)
    output.emit(report.to_json(results, hours), lambda: report.table(results, hours))


def register(cli: typer.Typer) -> None:
    evaluations = typer.Typer(help="Measure what experience is worth.")
    evaluations.command()(transfer)
    cli.add_typer(evaluations, name="eval", rich_help_panel="Kernel")
