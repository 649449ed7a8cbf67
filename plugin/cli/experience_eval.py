"""Runs `leadline experience eval`. It is apart from the rest of its group because it loads the kernel."""

from dataclasses import replace
from typing import Annotated

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.evaluation import case_generator, report
from leadline.kernel.evaluation.cases import read_cases
from leadline.kernel.evaluation.transfer import Evaluation
from leadline.plugin.app.experience_extensions import remembering
from leadline.plugin.app.kernel import agent_named, kernel_of
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import option, switch
from leadline.plugin.hosts.installed import open_app

_LONGEST_RETEST_HOURS = 24 * 3660


def transfer(
    kind: Annotated[list[str] | None, option("NAME", "redact, merge, tag, ticket, header or lint. Repeatable.")] = None,
    trials: Annotated[int, option("N", "Paired trials of each kind.", min=1, max=1000)] = 6,
    seed: Annotated[int, option("N", "The number that the cases are generated from.")] = 1,
    cases: Annotated[str | None, option("FILE", "Your own cases; each is one trial.")] = None,
    retest: Annotated[list[float] | None, option("HOURS", "Test again with the clock moved on. Repeatable.")] = None,
    steps: Annotated[int, option("N", "The step budget of each run.", min=1)] = 12,
    agent: Annotated[str | None, option("NAME", "Whose model to use. Its experience is left alone.")] = None,
    afresh: Annotated[bool, switch("--afresh", "Drop saved results, rather than resume.")] = False,
) -> None:
    """Run the same command again to resume."""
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
