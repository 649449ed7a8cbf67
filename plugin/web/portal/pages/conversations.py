"""The pages that set what was said against what was done: conversations, their turns, and scheduled jobs."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from leadline.auditor.ledger.database import Transaction
from leadline.auditor.ledger.pages import PAGE_SIZE, ListPage
from leadline.auditor.records.incident import OF_JOBS
from leadline.auditor.records.logged_turn import LoggedTurn
from leadline.auditor.reports import turn_story
from leadline.bridges.base.errors import NotFoundError
from leadline.plugin.hosts.hooked_hosts import host_of
from leadline.plugin.web.parameters import PageNumber
from leadline.plugin.web.portal import origins
from leadline.plugin.web.portal.marked_reply import mark_answers
from leadline.plugin.web.portal.visit import Reading

router = APIRouter()
TurnNumber = Annotated[int, Path(ge=0, le=10**15)]
_TURNS_SHOWN, _RUNS_OF_EACH_JOB = 10, 4
_CALLS_OF_THE_FIRST, _CALLS_OF_THE_REST = 500, 12


@router.get("/conversations")
def conversations(visit: Reading, page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        found = ListPage.cut(tx.turns.latest_of_each(of_jobs=False), page)
        rows = [(turn_story.glance(tx, turn), count) for turn, count in found.items]
    return visit.render("conversations", page=found, rows=rows)


@router.get("/conversations/{number}")
def conversation(visit: Reading, number: TurnNumber) -> Response:
    """Shows this turn first, and then those before it."""
    app = visit.site.app
    with app.ledger.read() as tx:
        first = _turn(tx, number)
        turns, later = tx.turns.up_to(first, _TURNS_SHOWN + 1), tx.turns.after(first, _TURNS_SHOWN)
        auditor = host.auditor(app) if (host := host_of(first.agent)) else app.auditor
        stories = [
            turn_story.tell(tx, auditor, turn, _CALLS_OF_THE_FIRST if turn == first else _CALLS_OF_THE_REST)
            for turn in turns[:_TURNS_SHOWN]
        ]
    replies = {answer.reply.id: answer.reply for story in stories for answer in story.answers if answer.reply}
    return visit.render(
        "conversation",
        first=first,
        stories=[(story, mark_answers(story.answers)) for story in stories],
        earlier=turns[_TURNS_SHOWN:],
        later=later,
        learned={name: origins.learned_from_reply(app, reply) for name, reply in replies.items()},
    )


@router.get("/jobs")
def jobs(visit: Reading, page: PageNumber = 1) -> Response:
    with visit.site.app.ledger.read() as tx:
        amiss = [one for code in OF_JOBS for one in tx.incidents.live(code=code) if one.is_open]
        troubled = {incident.subject for incident in amiss}
        latest = sorted(tx.turns.latest_of_each(of_jobs=True), key=lambda row: f"job {row[0].job}" not in troubled)
        found = ListPage.cut(latest, page)
        rows = [
            (last, count, [turn_story.glance(tx, turn) for turn in tx.turns.up_to(last, _RUNS_OF_EACH_JOB)])
            for last, count in found.items
        ]
    return visit.render("jobs", page=found, rows=rows, incidents=amiss)


@router.get("/jobs/{number}")
def job(visit: Reading, number: TurnNumber) -> Response:
    """Lists a job's runs, from the one with this number back."""
    with visit.site.app.ledger.read() as tx:
        first = _turn(tx, number)
        turns, later = tx.turns.up_to(first, PAGE_SIZE + 1), tx.turns.after(first, PAGE_SIZE)
        runs = [turn_story.glance(tx, turn) for turn in turns[:PAGE_SIZE]]
        incidents = [one for one in tx.incidents.live(subject=f"job {first.job}") if one.is_open]
    return visit.render("job", first=first, runs=runs, earlier=turns[PAGE_SIZE:], later=later, incidents=incidents)


def _turn(tx: Transaction, number: int) -> LoggedTurn:
    if not (turn := tx.turns.get(number)):
        raise NotFoundError(f"Turn {number} is not on record. Old turns are deleted unless they made a claim.")
    return turn
