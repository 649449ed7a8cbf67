"""The JSON API of runs, experience and repository context. All of it is for operators."""

import json

from fastapi import APIRouter, Depends
from pydantic import Field

from leadline.auditor.ledger.pages import PAGE_SIZE, ListPage, skipped
from leadline.bridges.base.document import Json
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.runs import operations, report
from leadline.plugin.app.experience_access import known_experience
from leadline.plugin.operations import run_actions
from leadline.plugin.operations.request_body import RequestBody
from leadline.plugin.web.auth import require_operator
from leadline.plugin.web.ledger_routes import Listed, listed
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal.pages import context
from leadline.plugin.web.portal.pages.experience import SHELVES, ShelfName
from leadline.plugin.web.portal.pages.runs import Count, RunNumber
from leadline.plugin.web.portal.site import CurrentSite

router = APIRouter(prefix="/v1", dependencies=[Depends(require_operator)], tags=["operator only"])


class NewRun(RequestBody):
    goal: str
    agent: str = ""
    folder: str = Field("", description="Relative to the agent's workspace.")
    checks: list[Json] = Field(default_factory=list, description="Evidence that must verify.")
    worktree: bool = True


class Guidance(RequestBody):
    guidance: str = ""


@router.get("/runs")
def list_runs(site: CurrentSite, q: Words = "", status: Words = "", page: PageNumber = 1) -> Listed:
    """Lists runs, newest first."""
    kernel = run_actions.driver_of(site.app).kernel
    found = operations.find(kernel, query=q, status=status or None, limit=PAGE_SIZE + 1, offset=skipped(page))
    return listed(ListPage.fetched(found, page), report.as_json)


@router.post("/runs")
def start_run(site: CurrentSite, asked: NewRun) -> Json:
    """Starts a run and returns at once."""
    checks = list(map(json.dumps, asked.checks))
    run = run_actions.start_run(site.app, asked.goal, asked.agent, asked.folder, checks, worktree=asked.worktree)
    return get_run(site, run.id)


@router.get("/runs/{number}")
def get_run(site: CurrentSite, number: RunNumber, since: Count = 0) -> Json:
    """Returns a run and its steps after `since`. To follow it, ask again from the last step that is `finished`."""
    kernel = run_actions.driver_of(site.app).kernel
    run = operations.get(kernel, number)
    steps = [step.to_json() for step in operations.steps(kernel, run.id, since)]
    return dict(mask_all(report.as_json(run) | {"steps": steps}))


@router.post("/runs/{number}/{action}")
def steer_run(
    site: CurrentSite, number: RunNumber, action: run_actions.RunAction, told: Guidance | None = None
) -> Json:
    """Stops, continues or retries a run. A request for a grant is answered at the run's `incident`."""
    return get_run(site, run_actions.on_run(site.app, number, action, told.guidance if told else "").id)


@router.get("/experience/{shelf}")
def list_experience(site: CurrentSite, shelf: ShelfName, agent: Words = "", page: PageNumber = 1) -> Listed:
    records = SHELVES[shelf](known_experience(site.app, agent or None))
    return listed(ListPage.cut(records, page), lambda record: record.to_json())


@router.get("/context")
def get_context(site: CurrentSite, agent: Words = "") -> Json:
    """Returns what `leadline context review --json` prints in an agent's workspace."""
    return context.document(site, agent)
