"""The first page: how far the agents can be trusted today, and then what needs the operator."""

from datetime import date

from fastapi import APIRouter, Response

from leadline.auditor.ledger import pages
from leadline.auditor.reports import trends
from leadline.bridges.base.deadline import run_with_deadline
from leadline.plugin.operations.rechecks import CHAT_WAIT_SECONDS
from leadline.plugin.web.portal import charts, origins, todays_trust
from leadline.plugin.web.portal.visit import Posting, Reading

router = APIRouter()
_CHARTED, _INCIDENTS_SHOWN = 8, 5
_TALL, _FLAT = 120, 26


@router.get("/")
def overview(visit: Reading, window: str = "28d") -> Response:
    site, days = visit.site, trends.read_window(window)
    with site.app.ledger.read() as tx:
        incidents, trackers = pages.most_pressing(tx, _INCIDENTS_SHOWN), tx.meta.get("beads", {}).get("trackers", [])
        sources, last_runs = (
            origins.of_incidents(tx, incidents),
            [run for run, _ in tx.turns.latest_of_each(of_jobs=True)],
        )
        troubles = todays_trust.troubles_of(pages.count_waiting_failures(tx), last_runs, tx.now)
        is_new = not (tx.turns.has_any() or tx.hypotheses.latest(1))
    trust, week, record = site.queries.trust(days), site.queries.coverage(), site.queries.agent_trends(days)
    # By itself, since a long window may be served from the cache for a while.
    today = site.queries.trust(1)
    dates = [date.fromisoformat(day) for day in record["days"]]
    working = [agent for agent in record["agents"] if agent["id"] in site.queries.agents()][:_CHARTED]

    def charted(dimension: str) -> list[tuple[object, ...]]:
        tallies = list((trust.agents if dimension == "agent" else trust.jobs).items())[:_CHARTED]
        return [({dimension: key}, one, charts.of_claims(trust.days, one, _FLAT)) for key, one in tallies]

    return visit.render(
        "overview",
        answer=todays_trust.answer(today, week, site.app.config.gate.mode, troubles),
        trust=trust,
        today=today.everyone.total,
        chart=charts.of_claims(trust.days, trust.everyone, _TALL),
        by_agent=charted("agent"),
        by_job=charted("job"),
        week=week,
        work=[(a, charts.activity(dates, a["verifiedPerDay"], a["contradictedPerDay"], (), _FLAT)) for a in working],
        health=site.queries.health(),
        incidents=incidents,
        sources=sources,
        trackers=trackers,
        is_new=is_new,
        days=days,
    )


@router.post("/audit")
def audit(visit: Posting) -> Response:
    def work() -> str:
        has_finished = run_with_deadline(CHAT_WAIT_SECONDS, visit.site.app.audit)
        return "The audit has finished." if has_finished else "The audit goes on."

    return visit.act(work)
