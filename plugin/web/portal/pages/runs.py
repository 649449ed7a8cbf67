"""The pages for the kernel's runs."""

import itertools
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import RedirectResponse

from leadline.auditor.ledger.pages import PAGE_SIZE, ListPage, skipped
from leadline.kernel.acceptance.criteria import describe_check
from leadline.kernel.runs import operations, report
from leadline.kernel.runs.changes import changes_of
from leadline.kernel.state.records import Run
from leadline.plugin.app.kernel import known_agents
from leadline.plugin.app.run_checks import is_json
from leadline.plugin.operations import run_actions
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal import origins
from leadline.plugin.web.portal.visit import Posting, Reading, local

router = APIRouter()
Count = Annotated[int, Query(ge=0, le=10**12)]
RunNumber = Annotated[int, Path(ge=0)]
_DIFF_LINES = 3000


@router.get("/runs")
def listed(visit: Reading, q: Words = "", status: Words = "", session: Count = 0, page: PageNumber = 1) -> Response:
    kernel = run_actions.driver_of(visit.site.app).kernel
    found = operations.find(
        kernel, query=q, status=status or None, session=session or None, limit=PAGE_SIZE + 1, offset=skipped(page)
    )
    if page > 1 and not found:
        return RedirectResponse(visit.url("/runs", **visit.query | {"page": None}), 303)
    shown = {"is_filtered": bool(q or status or session), "agents": known_agents(visit.site.app)}
    return visit.render("runs", page=ListPage.fetched(found, page), **shown)


@router.post("/runs")
def start(visit: Posting) -> Response:
    def work() -> tuple[str, str]:
        asked = visit.field("goal"), visit.field("agent"), visit.field("folder")
        typed = visit.field("checks")
        checks = [typed] if is_json(typed) else [line for line in typed.splitlines() if line.strip()]
        run = run_actions.start_run(visit.site.app, *asked, checks, worktree="worktree" in visit.form)
        return "", local("/runs", run.id)

    return visit.act(work)


def _stage(run: Run) -> str:
    """Returns a text that changes whenever the run's whole page must be loaded again."""
    return f"{run.status} {run.incident} {len(run.checks)}"


@router.get("/runs/{number}")
def shown(visit: Reading, number: RunNumber) -> Response:
    kernel = run_actions.driver_of(visit.site.app).kernel
    run = operations.get(kernel, number)
    with kernel.auditor.ledger.read() as tx:
        request = tx.incidents.get(run.incident) if run.incident else None
        raised = tx.incidents.all(hypothesis=run.hypothesis) if run.hypothesis else []
    described = ((describe_check(check, run), report.check_notes(check)) for check in run.checks)
    checks = zip(described, report.as_json(run)["checks"], strict=True)
    return visit.render(
        "run",
        run=run,
        stage=_stage(run),
        request=request,
        checks=list(checks),
        changed=list(map(report.file_line, run.changed)),
        whereabouts=report.whereabouts(run),
        steps=operations.steps(kernel, run.id),
        learned=origins.learned_in_run(visit.site.app, run),
        incidents=[one for one in raised if not (one.id == run.incident and one.is_open)],
        session=operations.find(kernel, session=run.session, limit=10),
    )


@router.get("/runs/{number}/steps")
def steps(visit: Reading, number: RunNumber, since: Count = 0) -> Response:
    kernel = run_actions.driver_of(visit.site.app).kernel
    run = operations.get(kernel, number)
    found = operations.steps(kernel, run.id, since)
    return visit.render("run_steps", run=run, stage=_stage(run), steps=found)


@router.get("/runs/{number}/diff")
def diff(visit: Reading, number: RunNumber) -> Response:
    kernel = run_actions.driver_of(visit.site.app).kernel
    run = operations.get(kernel, number)
    lines = list(itertools.islice(changes_of(kernel, run).diff(), _DIFF_LINES + 1))
    return visit.render("run_diff", run=run, lines=lines[:_DIFF_LINES], is_cut=len(lines) > _DIFF_LINES)


@router.post("/runs/{number}/follow-up")
def follow_up(visit: Posting, number: RunNumber) -> Response:
    return visit.act(
        lambda: ("", local("/runs", run_actions.follow_up(visit.site.app, number, visit.field("goal")).id))
    )


@router.post("/runs/{number}/{action}")
def steer(visit: Posting, number: RunNumber, action: run_actions.RunAction) -> Response:
    def work() -> tuple[str, str]:
        return "", local("/runs", run_actions.on_run(visit.site.app, number, action, visit.field("guidance")).id)

    return visit.act(work)
