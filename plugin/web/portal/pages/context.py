"""The pages for a repository's context. The files are read afresh for each page."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from leadline.auditor.ledger.pages import ListPage
from leadline.bridges.base.document import Json
from leadline.bridges.base.errors import LeadlineError, NotFoundError
from leadline.bridges.base.secrets import mask_all
from leadline.bridges.base.text import word_matcher
from leadline.kernel.context.tree import ContextTree
from leadline.plugin.web.parameters import PageNumber, Words
from leadline.plugin.web.portal.site import Site
from leadline.plugin.web.portal.visit import Reading, Visit

if TYPE_CHECKING:
    from leadline.kernel.context.export.contents import ContextExport
    from leadline.kernel.context.formats.facts import Fact

router = APIRouter(prefix="/context")
alone = APIRouter()
"""The extra routes of `leadline context review`, which has no other pages."""


def _repositories(site: Site) -> dict[str, Path]:
    """Returns the repositories by their first agent. A request chooses among these, and can never name a folder."""
    named = {folder: name for name, folder in reversed(site.workspaces.items())}
    first = {name: folder for name, folder in site.workspaces.items() if named[folder] == name}
    return {name: folder for name, folder in first.items() if ContextTree(folder).has_context()}


def tree_of(site: Site, name: str | None) -> ContextTree:
    known = _repositories(site) or site.workspaces
    if name and name not in known:
        raise NotFoundError(f'No repository with context goes by "{name}". There is {", ".join(known)}.')
    return ContextTree(known[name or next(iter(known))])


def _review(site: Site, name: str | None) -> "ContextExport":
    from leadline.kernel.context.export.contents import export_context

    tree = tree_of(site, name)
    return site.cache.get(f"context {tree.root}", object(), lambda: export_context(tree))


def document(site: Site, name: str | None = None) -> Json:
    from leadline.kernel.context.export.document import to_json

    return dict(mask_all(to_json(_review(site, name))))


def _read(visit: Visit) -> "ContextExport":
    return _review(visit.site, visit.query.get("repo"))


def _render(visit: Visit, template: str, tab: str, **values: object) -> Response:
    repo = visit.query.get("repo")
    where = {"repo": repo, "repos": _repositories(visit.site), "root": tree_of(visit.site, repo).root}
    return visit.render(template, tab=tab, **where, **values)


@router.get("")
def packs(visit: Reading, page: PageNumber = 1) -> Response:
    review = _read(visit)
    doubted = [each.fact.route for each in review.facts if each.needs_attention]
    return _render(visit, "packs", "", review=review, page=ListPage.cut(review.packs, page), doubted=doubted)


@router.get("/packs/{slug}")
def pack(visit: Reading, slug: str, kind: Words = "", page: PageNumber = 1) -> Response:
    review = _read(visit)
    if not (found := next((each for each in review.packs if each.slug == slug), None)):
        raise NotFoundError(f'There is no pack "{slug}".')
    facts = [each for each in review.facts if each.fact.route == slug]
    kinds = sorted({each.fact.row["kind"] for each in facts})
    facts = [each for each in facts if kind in ("", each.fact.row["kind"])]
    facts.sort(key=lambda each: (not each.needs_attention, each.fact.retired or bool(each.superseded_by)))
    return _render(visit, "pack", "", pack=found, kinds=kinds, page=ListPage.cut(facts, page))


@router.get("/facts")
def facts(visit: Reading, view: Literal["all", "attention"] = "all", key: Words = "", page: PageNumber = 1) -> Response:
    found = [e for e in _read(visit).facts if key in ("", e.fact.key) and (view == "all" or e.needs_attention)]
    return _render(visit, "facts", "facts", view=view, page=ListPage.cut(found, page))


@router.get("/source")
def source(visit: Reading, key: Words = "", n: Annotated[int, Query(ge=0)] = 0) -> Response:
    """Shows a file that a fact cites. A request names the fact, and can never name a file."""
    from leadline.kernel.context.export.cited_lines import cited_lines

    site, tree = visit.site, tree_of(visit.site, visit.query.get("repo"))
    fact = next((each.fact for each in _read(visit).facts if each.fact.key == key), None)
    if not fact or n >= len(fact.sources) or not (path := fact.sources[n].path):
        raise NotFoundError("No fact cites such a file.")
    if site.has_home and site.app.auditor.environment.private.hides(tree.root / path, tree.root):
        raise LeadlineError(f"{path} is private, so it is not shown.")
    lines, total = cited_lines(tree, fact.sources[n])
    shown = {"lines": lines, "total": total, "first_cited": next((number for number, _, cited in lines if cited), 0)}
    return _render(visit, "source", "facts", fact=fact, source=fact.sources[n], **shown)


def facts_matching(site: Site, words: str) -> Iterator[tuple[str, "Fact", str]]:
    """Yields the repository, the fact and the word for how it stands, of the facts that hold every word."""
    has_words = word_matcher(words)
    for name in _repositories(site):
        for each in _review(site, name).facts:
            if has_words(" ".join([each.fact.key, each.fact.text, *each.fact.paths])):
                status = "superseded" if each.superseded_by else each.fact.row["status"] * each.fact.retired
                yield name, each.fact, status or "to look at" * each.needs_attention


@router.get("/adrs")
def adrs(visit: Reading, page: PageNumber = 1) -> Response:
    records = _read(visit).adrs
    return _render(visit, "adrs", "adrs", adrs=records, page=ListPage.cut(records[::-1], page))


@router.get("/adrs/{file}")
def adr(visit: Reading, file: str, page: PageNumber = 1) -> Response:
    review = _read(visit)
    if not (found := next((each for each in review.adrs if each.path.rpartition("/")[2] == file), None)):
        raise NotFoundError(f'There is no decision record "{file}".')
    citing = [each for each in review.facts if found.path in each.fact.paths]
    return _render(visit, "adr", "adrs", adr=found, adrs=review.adrs, page=ListPage.cut(citing, page))


@router.get("/timeline")
def timeline(visit: Reading, kind: Words = "", pack: Words = "", page: PageNumber = 1) -> Response:
    review = _read(visit)
    decided = {f"fact:{each.fact.key}" for each in review.facts if each.fact.row["kind"] == "decision"}
    events = [
        event
        for event in sorted(review.timeline, key=lambda event: bool(event.timestamp))[::-1]
        if (event.kind == kind if kind else event.kind != "fact" or event.id in decided) and pack in ("", *event.routes)
    ]
    return _render(visit, "context_timeline", "timeline", page=ListPage.cut(events, page))


@router.get("/search")
def search(visit: Reading, q: Words = "") -> Response:
    from leadline.kernel.context.retrieval import pack_routes
    from leadline.kernel.context.retrieval.index import with_index

    tree, words, hits, events = tree_of(visit.site, visit.query.get("repo")), q.casefold().split(), [], []
    if words and tree.has_context():
        hits = with_index(tree, lambda index: pack_routes.search(tree, index, pack_routes.Question(q)))["results"]
        records = (event for event in reversed(_read(visit).timeline) if event.kind not in ("fact", "adr"))
        events = [e for e in records if all(word in " ".join([e.summary, *e.files]).casefold() for word in words)]
    return _render(visit, "context_search", "search", q=q, hits=hits, events=events[: pack_routes.DEFAULT_RESULTS])


@alone.get("/")
def home(visit: Reading) -> Response:
    return RedirectResponse(visit.url("/context"), 303)


@alone.get("/api/model")
def model(visit: Reading) -> Json:
    """Returns the context as JSON, at the path where Barry Cache's review served it."""
    return document(visit.site)
