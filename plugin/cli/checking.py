"""Commands that check."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.bridges.base.text import counted, one_line
from leadline.plugin.cli import output, web

MAX_EVIDENCE = 20_000
_MARKS = {"verified": "✅", "contradicted": "❌", "unverified": "❔"}


def demo(
    in_portal: Annotated[bool, typer.Option("--web", help="Show the portal with sample history.")] = False,
    port: web.Port = None,
    browser: web.Open = True,
) -> None:
    """See it catch false claims. Needs no key, gateway or network."""
    if in_portal:
        return web.demo_portal(port, browser)

    from leadline.plugin.demo.walkthrough import run_demo

    with output.progress("Running the demo"):
        result = run_demo()
    output.emit(result.to_json(), result.text)


def verify(
    file: Annotated[str, typer.Argument(help="One evidence object or an array; - reads standard input.")],
) -> int:
    """Check evidence, and record nothing."""
    from leadline.auditor.checks.pool import CheckJob, check_each
    from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
    from leadline.auditor.reports.hypothesis_json import verdict_json
    from leadline.bridges.base.key_matching import fix_surrogates
    from leadline.plugin.hosts.installed import open_app

    evidence = read_evidence_list(fix_surrogates(output.read_input(file)), "evidence", MAX_EVIDENCE)
    app = open_app()
    origin, outcomes = app.origin(Path.cwd()), {}
    with output.progress("Checking") as advance:
        for position, outcome in check_each(
            [CheckJob(item, origin, pinned=False) for item in evidence], app.auditor.environment
        ):
            outcomes[position] = outcome
            advance(len(outcomes), len(evidence))
    results = [{"kind": item.kind, "value": item.value} | verdict_json(outcomes[n]) for n, item in enumerate(evidence)]
    lines = [
        f"{_MARKS[r['verdict']]} {r['verdict']}: {r['kind']} {one_line(r['value'], 100)}\n   {r['detail']}"
        for r in results
    ]
    output.emit({"results": results}, "\n".join(lines) or "There was no evidence to check.")
    verdicts = {result["verdict"] for result in results}
    return output.FAILED if "contradicted" in verdicts else output.UNVERIFIED if "unverified" in verdicts else 0


def audit(
    everything: Annotated[bool, typer.Option("--all", help="Also repeat commands that are not yet due.")] = False,
) -> int:
    """Run an audit now, and send its alert."""
    from leadline.plugin.hosts.installed import open_app

    with output.progress("Auditing") as advance:
        report = (app := open_app()).audit(everything=everything, progress=advance)
    output.write(report.json_text if output.wants_json() else report.text)
    if report.critical or (app.home / "body").exists():
        from leadline.plugin.app.learning import learn_if_possible

        learn_if_possible(app)
    return output.FAILED if report.critical else 0


def trends(window: Annotated[str, typer.Argument(help="How far back, such as 7d or 4w.")] = "7d") -> None:
    """Progress or churn, per agent and hypothesis."""
    from leadline.auditor.reports.trends import measure, read_window, render
    from leadline.plugin.hosts.installed import open_app

    app = open_app()
    with app.ledger.read() as tx:
        measured = measure(tx, read_window(window), app.config.alerts.zone)
    text = render(measured, most=20)
    output.emit(measured.to_json() | {"text": text}, text)


def verify_ledger(
    head: Annotated[str | None, typer.Option(help="A head from a digest, to check against.")] = None,
) -> int:
    """Look for edited, removed or reordered history."""
    from leadline.auditor.ledger import copies, integrity
    from leadline.plugin.hosts.installed import open_app

    with (ledger := open_app().ledger).read() as tx:
        copies.check_pages(ledger.path)
        result = integrity.verify(tx, head)
    intact = f"The ledger is intact: {counted(result.entries, 'entry', 'entries')}, head {result.head}"
    lines = ["LEDGER_TAMPERED", *(f"- {problem.text}" for problem in result.problems)] if result.problems else [intact]
    output.emit(result.to_json(), "\n".join(lines))
    return output.FAILED if result.problems else 0


def register(cli: typer.Typer) -> None:
    for command in (demo, verify, audit, trends):
        cli.command(rich_help_panel="Checking")(command)
    ledger = typer.Typer(help="Check the ledger itself.")
    ledger.command("verify")(verify_ledger)
    cli.add_typer(ledger, name="ledger", rich_help_panel="Checking")
