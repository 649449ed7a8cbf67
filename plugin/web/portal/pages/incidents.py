"""The pages for incidents, requests and the alerts that told of them."""

from fastapi import APIRouter, Response

from leadline.auditor.decisions import find_incident
from leadline.auditor.ledger import pages
from leadline.plugin.operations import actions
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal import origins
from leadline.plugin.web.portal.visit import Posting, Reading

router = APIRouter()
_NAMED_IN_AN_ALERT = 12


@router.get("/incidents")
def listed(visit: Reading, view: pages.IncidentView | None = None, q: Words = "", page: PageNumber = 1) -> Response:
    view = view or ("all" if q.strip() else "open")
    with visit.site.app.ledger.read() as tx:
        found = pages.incidents(tx, view, page, q)
        sources = origins.of_incidents(tx, found.items)
    return visit.render("incidents", page=found, view=view, sources=sources, q=q.strip())


@router.get("/incidents/{number}")
def shown(visit: Reading, number: str) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = find_incident(tx, number)
        kind, _, name = found.subject.partition(" ")
        reply = tx.replies.readable(name) if kind == "reply" else None
        promise = tx.promises.readable(name) if kind == "promise" else None
        hypothesis = tx.hypotheses.readable(found.hypothesis) if found.hypothesis else None
        sources, was_alerted = origins.of_incidents(tx, [found]), bool(tx.alerts.latest(1, about=found.id))
    piece = hypothesis and hypothesis.piece(found.subject)
    about = (
        piece.label if piece else found.place if kind == "job" else found.subject if kind in ("task", "plugin") else ""
    )
    shown = {"about": about, "sources": sources, "was_alerted": was_alerted}
    return visit.render("incident", incident=found, reply=reply, promise=promise, **shown)


@router.post("/incidents/{number}/{action}")
def decide(visit: Posting, number: str, action: actions.IncidentAction) -> Response:
    def work() -> str:
        with visit.site.app.ledger.read() as tx:
            visit.require_as_shown(find_incident(tx, number))
        return actions.on_incident(visit.site.app, number, action, visit.field("reason"))

    return visit.act(work)


@router.get("/alerts")
def alerts(visit: Reading, about: Words = "", page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        rows = [
            (number, tx.incidents.each(names[:_NAMED_IN_AN_ALERT]), names, decision)
            for number, names, decision in tx.alerts.latest(pages.PAGE_SIZE + 1, pages.skipped(page), about)
        ]
        sources = origins.of_incidents(tx, (incident for _, incidents, _, _ in rows for incident in incidents))
    return visit.render("alerts", page=pages.ListPage.fetched(rows, page), sources=sources)
