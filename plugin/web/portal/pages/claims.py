"""The pages for the claims and promises in replies."""

from fastapi import APIRouter, Response

from leadline.auditor.ledger import pages
from leadline.auditor.ledger.database import Transaction
from leadline.auditor.records.reply import Reply
from leadline.bridges.base.errors import NotFoundError
from leadline.plugin.operations import actions
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal import origins
from leadline.plugin.web.portal.visit import Posting, Reading, Visit

router = APIRouter()


@router.get("/claims")
def listed(
    visit: Reading,
    view: pages.ReplyView = "all",
    q: Words = "",
    agent: Words = "",
    job: Words = "",
    page: PageNumber = 1,
) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = pages.replies(tx, view, page, search=q, agent=agent, job=job)
        turns, of_job = origins.of_speech(tx, found.items), tx.turns.latest_of_job(job) if job else None
    scope = of_job.title if of_job else job or agent
    return visit.render("claims", page=found, view=view, turns=turns, scope=scope, is_filtered=bool(q or scope))


@router.get("/claims/{number}")
def shown(visit: Reading, number: str) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = _reply(tx, number)
        turns = origins.of_speech(tx, [found])
    return visit.render("reply", reply=found, turns=turns, learned=origins.learned_from_reply(visit.site.app, found))


@router.post("/claims/{number}/false-alarm")
def false_alarm(visit: Posting, number: str) -> Response:
    return _dispute(visit, number, undo=False)


@router.post("/claims/{number}/false-alarm/undo")
def undo_false_alarm(visit: Posting, number: str) -> Response:
    return _dispute(visit, number, undo=True)


@router.get("/promises")
def promises(visit: Reading, view: pages.PromiseView = "all", q: Words = "", page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = pages.promises(tx, view, page, q)
        turns = origins.of_speech(tx, found.items)
    return visit.render("promises", page=found, view=view, turns=turns)


def _dispute(visit: Visit, number: str, *, undo: bool) -> Response:
    def work() -> str:
        with visit.site.app.ledger.read() as tx:
            visit.require_as_shown(tx.replies.readable(number))
        return actions.decisions_of(visit.site.app).false_alarm(number, undo=undo)

    return visit.act(work)


def _reply(tx: Transaction, number: str) -> Reply:
    if not (found := tx.replies.get(number)):
        raise NotFoundError(f"There is no reply {number}.")
    return found
