"""One search over incidents, hypotheses, turns, replies, promises, runs, what was learned, and facts."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from fastapi import APIRouter, Response

from leadline.auditor.incidents import wording
from leadline.auditor.ledger import pages
from leadline.auditor.reports import turn_story
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.text import excerpt, word_matcher
from leadline.kernel.runs import operations
from leadline.plugin.app.experience_access import agents, experience_of
from leadline.plugin.operations.run_actions import driver_of
from leadline.plugin.web.parameters import Words
from leadline.plugin.web.portal import origins
from leadline.plugin.web.portal.pages import context, experience
from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.portal.visit import Reading, local

router = APIRouter()
_SHOWN, _WIDTH = 8, 220
_NUMBERED = re.compile(r"(#|incident #?|r|reply r?|run )?(\d{1,9})", re.A)


class SearchHit(NamedTuple):
    title: str
    path: str
    text: str = ""
    word: str = ""
    """How it stands."""
    at: datetime | None = None


@router.get("/search")
def search(visit: Reading, q: Words = "") -> Response:
    words, sections, problems = " ".join(q.split()), [], []
    for name, find, more in _KINDS if words else ():
        try:
            hits = list(find(visit.site, words))
        except LeadlineError as error:
            problems.append(f"{name} could not be searched: {error}")
            continue
        rest = local(more, q=words) if more and hits[_SHOWN:] else ""
        sections += [(name, hits[: _SHOWN if rest else pages.PAGE_SIZE], rest)] * bool(hits)
    return visit.render("search", q=words, sections=sections, problems=problems)


def _number(words: str, *prefixes: str) -> str | None:
    found = _NUMBERED.fullmatch(words.lower())
    return found[2] if found and (not found[1] or found[1].split()[0] in prefixes) else None


def _incidents(site: Site, words: str) -> Iterator[SearchHit]:
    with site.app.ledger.read() as tx:
        found = pages.incidents(tx, "all", 1, _number(words, "#", "incident") or words).items
    for one in found:
        title = f"#{one.id} {wording.title(one.code).capitalize()}" + f": {one.hypothesis}" * bool(one.hypothesis)
        text = excerpt(f"{one.claim} {one.observed}" if one.observed else one.detail, words, _WIDTH)
        yield SearchHit(
            title, local("/incidents", one.id), text, one.severity if one.is_open else "closed", one.opened_at
        )


def _hypotheses(site: Site, words: str) -> Iterator[SearchHit]:
    for row in site.queries.hypotheses(1, search=words).items:
        one = row.hypothesis
        word = "failing" if row.standing == "failing" and not one.archived else one.status
        yield SearchHit(
            one.id, local("/hypotheses", one.id), excerpt(one.goal or "", words, _WIDTH), word, one.updated_at
        )


def _replies(site: Site, words: str) -> Iterator[SearchHit]:
    with site.app.ledger.read() as tx:
        replies = [
            *tx.replies.each([_number(words, "r", "reply") or ""]),
            *pages.replies(tx, "all", 1, search=words).items,
        ]
        turns = origins.of_speech(tx, replies)
        spoken = tx.turns.matching(word_matcher(words), pages.PAGE_SIZE)
    hits = {}
    for reply in replies:
        path = turn.path if (turn := turns[reply.id]) else local("/claims", reply.id)
        word = "contradicted" if reply.held_against and not reply.false_alarm_by else ""
        title = f"Reply r{reply.id}, {reply.speaker.agent}" + f" in {reply.speaker.place}" * bool(reply.speaker.place)
        hits[path] = SearchHit(
            title, path, excerpt(f"{reply.text} {reply.second_text or ''}", words, _WIDTH), word, reply.at
        )
    for one in spoken:
        path, text = (
            local("/conversations", one.number),
            " ".join([one.words.request, *(a.text for a in one.words.answers)]),
        )
        hits.setdefault(path, SearchHit(f"{one.agent} in {one.title}", path, excerpt(text, words, _WIDTH), "", one.at))
    yield from hits.values()


def _places(site: Site, words: str) -> Iterator[SearchHit]:
    with site.app.ledger.read() as tx:
        latest = [*tx.turns.latest_of_each(of_jobs=True), *tx.turns.latest_of_each(of_jobs=False)]
    for turn, _ in latest:
        if word_matcher(words)(f"{turn.title} {turn.job}"):
            path = local("/jobs" if turn.job else "/conversations", turn.number)
            yield SearchHit(f"{turn.agent} in {turn.title}", path, at=turn.at)


def _promises(site: Site, words: str) -> Iterator[SearchHit]:
    with site.app.ledger.read() as tx:
        found = [(one, turn_story.turn_of(tx, one.speaker)) for one in pages.promises(tx, "all", 1, words).items]
    for one, turn in found:
        path = local("/conversations", turn.number) if turn else local("/promises", q=words)
        yield SearchHit(one.text, path, "", "overdue" if one.state == "woken" else one.state, one.made_at)


def _runs(site: Site, words: str) -> Iterator[SearchHit]:
    kernel, numbered = driver_of(site.app).kernel, []
    with suppress(NotFoundError):
        numbered = [operations.get(kernel, int(number))] if (number := _number(words, "run")) else []
    for run in {run.id: run for run in (*numbered, *operations.find(kernel, query=words))}.values():
        yield SearchHit(
            f"Run {run.id}", local("/runs", run.id), excerpt(run.goal, words, _WIDTH), run.status, run.updated_at
        )


def _learned(site: Site, words: str) -> Iterator[SearchHit]:
    for shelf in experience.SHELVES.values():
        for agent in agents(site.app):
            for one in experience.matching(shelf(experience_of(site.app, agent)), words)[:_SHOWN]:
                path = local("/experience/records", one.id, agent=agent)
                yield SearchHit(f"{one.id}, of {agent}", path, excerpt(one.title, words, _WIDTH), one.noun, one.at)


def _facts(site: Site, words: str) -> Iterator[SearchHit]:
    for repo, fact, word in context.facts_matching(site, words):
        yield SearchHit(
            fact.key, local("/context/facts", key=fact.key, repo=repo), excerpt(fact.text, words, _WIDTH), word
        )


_KINDS: list[tuple[str, Callable[[Site, str], Iterator[SearchHit]], str]] = [
    ("Incidents", _incidents, "/incidents"),
    ("Jobs and conversations", _places, ""),
    ("Replies", _replies, ""),
    ("Hypotheses", _hypotheses, "/hypotheses"),
    ("Promises", _promises, "/promises"),
    ("Runs", _runs, "/runs"),
    ("Lessons and other experience", _learned, ""),
    ("Facts", _facts, ""),
]
