"""The pages for hypotheses."""

from fastapi import APIRouter, Response

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.reports import hypothesis_json, turn_story
from leadline.plugin.operations import actions, queries
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal import charts, origins
from leadline.plugin.web.portal.timeline import last_stated, timeline
from leadline.plugin.web.portal.visit import Posting, Reading

router = APIRouter(prefix="/hypotheses")
_INCIDENTS_SHOWN = 10


@router.get("")
def listed(
    visit: Reading,
    q: Words = "",
    standing: queries.GroupName = "",
    status: queries.StatusName = "",
    agent: Words = "",
    page: PageNumber = 1,
) -> Response:
    site = visit.site
    found = site.queries.hypotheses(page, search=q, group=standing, status=status, agent=agent)
    with site.app.ledger.read() as tx:
        has_archived = not found.items and bool(tx.hypotheses.latest(1, live=False))
    shown = {"is_filtered": bool(q or standing or status or agent), "has_archived": has_archived}
    return visit.render("hypotheses", page=found, agents=site.queries.agents(), **shown)


@router.get("/{name}")
def shown(visit: Reading, name: str, page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = find_hypothesis(tx, name)
        row, events = visit.site.queries.row(tx, found), timeline(tx, found.id, page)
        kpis = hypothesis_json.project_json(tx, found, recent=500)["kpis"] if found.kpis else []
        stated = last_stated(tx, found.id) if kpis else {}
        incidents = [one for one in tx.incidents.live(hypothesis=found.id) if one.is_open][:_INCIDENTS_SHOWN]
        sources, tasks = origins.of_incidents(tx, incidents), tx.meta.get("beads", {}).get("linked", {})
        turns, run = turn_story.recording_turns(tx, found.id, tx.now), origins.run_behind(tx, found.id)
    began = found.created_at
    return visit.render(
        "hypothesis",
        row=row,
        h=found,
        page=events,
        kpis=[(k, charts.kpi_line(k, began, stated.get(k["name"], began)), charts.kpi_standing(k)) for k in kpis],
        incidents=incidents,
        sources=sources,
        tasks=tasks,
        turns=turns,
        run=run,
        learned=origins.learned_in_hypothesis(visit.site.app, found.agent, found.id),
    )


@router.post("/{name}/{action}")
def decide(visit: Posting, name: str, action: actions.HypothesisAction) -> Response:
    def work() -> str:
        with visit.site.app.ledger.read() as tx:
            visit.require_as_shown(find_hypothesis(tx, name))
        return actions.on_hypothesis(visit.site.app, name, action, visit.field("reason"))

    return visit.act(work)
