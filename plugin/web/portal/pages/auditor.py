"""The pages for the overview, hypotheses, incidents, claims and promises."""

from fastapi import APIRouter, Response

from leadline.auditor.auditor import find_hypothesis
from leadline.auditor.decisions import find_incident
from leadline.auditor.ledger import pages
from leadline.auditor.reports import hypothesis_json, trends
from leadline.bridges.base.deadline import run_with_deadline
from leadline.bridges.base.errors import NotFoundError
from leadline.plugin.chat.claims import ending
from leadline.plugin.operations import actions, queries
from leadline.plugin.operations.rechecks import CHAT_WAIT_SECONDS
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal import charts
from leadline.plugin.web.portal.timeline import timeline
from leadline.plugin.web.portal.visit import Posting, Reading

router = APIRouter()
_AGENTS_CHARTED = 12


@router.get("/")
def overview(visit: Reading, window: str = "28d") -> Response:
    site, days = visit.site, trends.read_window(window)
    with site.app.ledger.read() as tx:
        incidents, trackers = pages.incidents(tx, "waiting", 1), tx.meta.get("beads", {}).get("trackers", [])
    record = site.queries.agent_trends(days)
    agents = [
        (agent, charts.activity(record["days"], agent["verifiedPerDay"], agent["contradictedPerDay"]))
        for agent in record["agents"][:_AGENTS_CHARTED]
    ]
    shown = {"incidents": incidents, "trackers": trackers, "agents": agents, "record": record, "days": days}
    return visit.render("overview", health=site.queries.health(), **shown)


@router.post("/audit")
def audit(visit: Posting) -> Response:
    def work() -> str:
        has_finished = run_with_deadline(CHAT_WAIT_SECONDS, visit.site.app.audit)
        return "The audit has finished." if has_finished else "The audit goes on."

    return visit.act(work)


@router.get("/hypotheses")
def hypotheses(
    visit: Reading,
    q: Words = "",
    standing: queries.GroupName = "",
    status: queries.StatusName = "",
    agent: Words = "",
    page: PageNumber = 1,
) -> Response:
    site = visit.site
    agents = site.queries.agents()
    found = site.queries.hypotheses(page, search=q, group=standing, status=status, agent=agent)
    return visit.render("hypotheses", page=found, agents=agents, is_filtered=bool(q or standing or status or agent))


@router.get("/hypotheses/{name}")
def hypothesis(visit: Reading, name: str, page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = find_hypothesis(tx, name)
        row, events = visit.site.queries.row(tx, found), timeline(tx, found.id, page)
        kpis = hypothesis_json.project_json(tx, found, recent=500)["kpis"] if found.kpis else []
        incidents = [incident for incident in tx.incidents.live(hypothesis=found.id) if incident.is_open]
        tasks = tx.meta.get("beads", {}).get("linked", {})
    lines = [(kpi, charts.kpi_line(kpi, found.created_at, found.updated_at), charts.kpi_standing(kpi)) for kpi in kpis]
    return visit.render("hypothesis", row=row, h=found, page=events, kpis=lines, incidents=incidents, tasks=tasks)


@router.post("/hypotheses/{name}/{action}")
def decide_hypothesis(visit: Posting, name: str, action: actions.HypothesisAction) -> Response:
    return visit.act(lambda: actions.on_hypothesis(visit.site.app, name, action, visit.field("reason")))


@router.get("/incidents")
def incidents(visit: Reading, view: pages.IncidentView = "open", page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = pages.incidents(tx, view, page)
    return visit.render("incidents", page=found, view=view)


@router.get("/incidents/{number}")
def incident(visit: Reading, number: str) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = find_incident(tx, number)
        kind, _, name = found.subject.partition(" ")
        reply = tx.replies.get(name) if kind == "reply" else None
        promise = tx.promises.get(name) if kind == "promise" else None
    return visit.render("incident", incident=found, reply=reply, promise=promise, ending=ending)


@router.post("/incidents/{number}/{action}")
def decide_incident(visit: Posting, number: str, action: actions.IncidentAction) -> Response:
    return visit.act(lambda: actions.on_incident(visit.site.app, number, action, visit.field("reason")))


@router.get("/claims")
def claims(visit: Reading, view: pages.ReplyView = "all", page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = pages.replies(tx, view, page)
    return visit.render("claims", page=found, view=view, ending=ending)


@router.get("/claims/{number}")
def reply(visit: Reading, number: str) -> Response:
    with visit.site.app.ledger.read() as tx:
        if not (found := tx.replies.get(number)):
            raise NotFoundError(f"There is no reply {number}.")
    return visit.render("reply", reply=found, ending=ending)


@router.post("/claims/{number}/false-alarm")
def false_alarm(visit: Posting, number: str) -> Response:
    return visit.act(lambda: actions.decisions_of(visit.site.app).false_alarm(number))


@router.get("/promises")
def promises(visit: Reading, view: pages.PromiseView = "all", page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = pages.promises(tx, view, page)
    return visit.render("promises", page=found, view=view)
