"""Finds the packs that a task is about (`route`), and the facts, packs and ADRs that match a query (`search`)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from leadline.bridges.base.files import Json
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.formats.workspaces import read_registry
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.marks import Marks
from leadline.kernel.context.retrieval.meaning import Patience
from leadline.kernel.context.retrieval.ranker import Ranking, rank
from leadline.kernel.context.retrieval.workspace_choice import SELECTED_BOOST, WorkspaceDecision, decide
from leadline.kernel.context.tree import ContextTree, relative_to

DEFAULT_RESULTS = 50
_POINTS = 10
_MOST_POINTS = 49
"""Less than the smallest workspace boost, so that a boost always decides the order."""


@dataclass(frozen=True)
class Question:
    task: str
    workspace: str | None = None
    paths: Sequence[str] = ()
    patience: Patience = Patience.PROMPT


@dataclass(frozen=True)
class Routing:
    ranking: Ranking
    routes: list[Json]
    decision: WorkspaceDecision
    extras: Json
    """The `workspace_decision` key of the output, or nothing if workspaces play no part."""


def find_routes(tree: ContextTree, index: FactIndex, question: Question, *, related_only: bool = True) -> Routing:
    registry, paths = read_registry(tree), [relative_to(tree, path) for path in question.paths]
    decision = decide(registry, question.task, question.workspace, paths)
    factors = {slug: 1 + boost / SELECTED_BOOST / 2 for slug, boost in decision.boosts.items()}
    ranking = rank(index, question.task, paths, factors, related_only=related_only, patience=question.patience)
    scale = min(_POINTS, _MOST_POINTS / max(ranking.packs.values(), default=1))
    routes: list[Json] = []
    for number, pack in index.packs.items():
        score, boost = ranking.packs.get(number, 0), decision.boosts.get(pack.slug, 0)
        if score or boost:
            reason = ", ".join(ranking.matched.get(number, [])[:6] + (["workspace"] if boost else []))
            routes.append({"slug": pack.slug, "score": round(score * scale + boost, 2), "reason": reason or "related"})
    routes.sort(key=lambda route: (-route["score"], route["slug"]))
    is_asked = registry.present or question.workspace or question.paths
    return Routing(ranking, routes, decision, {"workspace_decision": decision.to_json()} if is_asked else {})


def warnings_of(index: FactIndex, limit: int = 20) -> Json:
    return {"warnings": [issue.to_json() for issue in index.issues[:limit]]} if index.issues else {}


def route(tree: ContextTree, index: FactIndex, question: Question) -> Json:
    routing = find_routes(tree, index, question)
    return {"task": question.task, "routes": routing.routes} | routing.extras | warnings_of(index)


def search(tree: ContextTree, index: FactIndex, question: Question, limit: int = DEFAULT_RESULTS) -> Json:
    routing = find_routes(tree, index, question, related_only=False)
    ranking, results = routing.ranking, list[Json]()
    scale = min(_POINTS, _MOST_POINTS / max((*ranking.facts.values(), *ranking.adrs.values()), default=1))

    def add(kind: str, name: str, slug: str, score: float, text: str, source: str) -> None:
        points = round(score * scale + routing.decision.boosts.get(slug, 0), 2)
        results.append({"type": kind, "id": name, "route": slug, "score": points, "text": text, "source": source})

    facts: list[tuple[Fact, Json]] = []
    for number, score in islice(ranking.facts.items(), 10 * limit):
        fact = index.fact(number)
        add("fact", fact.id, fact.route, score, fact.text, f"{fact.file}#{fact.id}")
        results[-1] |= {"status": fact.row["status"], "files": fact.paths}
        facts.append((fact, results[-1]))
    for number, score in ranking.described.items():
        pack = index.packs[number]
        add("feature", pack.slug, pack.slug, score, f"{pack.title}: {pack.summary}", pack.dir)
    for number, score in islice(ranking.adrs.items(), limit):
        adr = index.adr(number)
        add("adr", adr.id, "adrs", score, adr.title, adr.path)
    results.sort(key=lambda result: (-result["score"], result["id"]))
    listed = set(map(id, results[:limit]))
    _add_marks(Marks(tree, index, read_state(tree)), [pair for pair in facts if id(pair[1]) in listed])
    return {"query": question.task, "results": results[:limit]} | routing.extras | warnings_of(index)


def _add_marks(marks: Marks, results: list[tuple[Fact, Json]]) -> None:
    marks.add_drift([fact for fact, _ in results])
    for fact, result in results:
        result["marks"] = marks.of(fact)
