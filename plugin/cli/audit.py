"""Runs `leadline verify` and `leadline audit`."""

from pathlib import Path
from typing import Annotated

from leadline.auditor.checks.pool import CheckJob, check_each
from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
from leadline.auditor.records.evidence import VERDICT_MARKS
from leadline.auditor.reports.hypothesis_json import verdict_json
from leadline.bridges.base.key_matching import fix_surrogates
from leadline.bridges.base.text import one_line
from leadline.plugin.cli import output
from leadline.plugin.cli.parameters import argument, switch
from leadline.plugin.hosts.installed import open_app

MAX_EVIDENCE = 20_000


def verify(file: Annotated[str, argument("FILE", "One evidence object or an array; - reads standard input.")]) -> int:
    """Exits with 0 if all of it is verified, 1 if any is contradicted, and 3 if any could not be checked."""
    evidence = read_evidence_list(fix_surrogates(output.read_input(file)), "evidence", MAX_EVIDENCE)
    app = open_app()
    origin, outcomes = app.origin(Path.cwd()), {}
    jobs = [CheckJob(item, origin, pinned=False) for item in evidence]
    with output.progress("Checking") as advance:
        for position, outcome in check_each(jobs, app.auditor.environment):
            outcomes[position] = outcome
            advance(len(outcomes), len(evidence))
    results = [{"kind": item.kind, "value": item.value} | verdict_json(outcomes[n]) for n, item in enumerate(evidence)]
    lines = [
        f"{VERDICT_MARKS[r['verdict']]} {r['verdict']}: {r['kind']} {one_line(r['value'], 100)}\n   {r['detail']}"
        for r in results
    ]
    output.emit({"results": results}, "\n".join(lines) or "There was no evidence to check.")
    verdicts = {result["verdict"] for result in results}
    return output.FAILED if "contradicted" in verdicts else output.UNVERIFIED if "unverified" in verdicts else 0


def audit(everything: Annotated[bool, switch("--all", "Also repeat commands that are not yet due.")] = False) -> int:
    """Exits with 1 if a finding is critical."""
    with output.progress("Auditing") as advance:
        report = (app := open_app()).audit(everything=everything, progress=advance)
    output.write(report.json_text if output.wants_json() else report.text)
    if report.critical or (app.home / "body").exists():
        from leadline.plugin.app.learning import learn_if_possible

        learn_if_possible(app)
    return output.FAILED if report.critical else 0
