"""Lists the items that could be shown for a task, and picks those that fit the budget. The result is a slice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from leadline.bridges.base.files import Json
from leadline.bridges.base.terms import terms
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import texts
from leadline.kernel.context.formats.state import ContextState
from leadline.kernel.context.retrieval.budget import TokenUsage, barry_tokens, fit
from leadline.kernel.context.retrieval.documents import DocumentKind
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.marks import Marks
from leadline.kernel.context.retrieval.query import MAX_CHARACTERS
from leadline.kernel.context.retrieval.ranker import Ranking

_ADR_WORTH = 0.5
"""An ADR's score is scaled down, since a fact says more than an ADR's title in the same space."""
_MOST_FAILURES_COMPARED = 200


@dataclass(frozen=True)
class StateItem:
    """A handoff or a failure."""

    kind: str
    row: Json

    @property
    def id(self) -> str:
        return str(self.row["id"])


Item = Fact | Adr | StateItem


@dataclass(frozen=True)
class Slice:
    output: str
    """The text to print, with secrets masked."""
    shown: list[Item]
    routes: list[str]
    usage: TokenUsage | None
    """None if no budget applied, or nothing matched."""

    @property
    def facts(self) -> list[Fact]:
        return [item for item in self.shown if isinstance(item, Fact)]

    @property
    def has_context(self) -> bool:
        return not all(isinstance(item, StateItem) for item in self.shown)


def identity(item: Item) -> str:
    return item.key if isinstance(item, Fact) else item.path if isinstance(item, Adr) else item.id


def candidates(index: FactIndex, ranking: Ranking, state: ContextState, task: str, limit: int | None) -> list[Item]:
    """Reads at most `limit` facts. The closest failure and the last handoff are put right after the best fact."""
    scored: list[tuple[float, Item]] = [(s, index.fact(n)) for n, s in islice(ranking.facts.items(), limit)]
    scored += [(score * _ADR_WORTH, index.adr(number)) for number, score in islice(ranking.adrs.items(), limit)]
    ranked = [item for _, item in sorted(scored, key=lambda pair: -pair[0])]
    failures = _by_closeness(state.open_failures, task, [item for item in ranked[:10] if isinstance(item, Fact)])
    handoff = [StateItem("handoff", row) for row in state.handoffs[-1:]]
    return [*ranked[:1], *failures[:1], *handoff, *ranked[1:4], *failures[1:3], *ranked[4:], *failures[3:]]


def _by_closeness(failures: list[Json], task: str, facts: list[Fact]) -> list[StateItem]:
    asked = set(terms(task[:MAX_CHARACTERS]))
    near = {name for fact in facts for name in (fact.id, fact.key, *fact.paths)}

    def closeness(row: Json) -> int:
        links = near.intersection(texts(row.get("challenges")) + texts(row.get("files")))
        return 2 * len(links) + len(asked.intersection(terms(row["summary"][:MAX_CHARACTERS])))

    compared = sorted(failures[:_MOST_FAILURES_COMPARED], key=closeness, reverse=True)
    return [StateItem("failure", row) for row in compared + failures[_MOST_FAILURES_COMPARED:]]


def choose(
    expanded: list[Item], items: list[Item], marks: Marks, budget: int, render: Callable[[list[Item]], str]
) -> list[Item]:
    """Returns `expanded` and the `items` that fit. Drift is slow to find, so it is marked only after a first choice."""

    def fits(chosen: list[Item]) -> bool:
        return barry_tokens(render(expanded + chosen)) <= budget

    chosen = fit(items, fits)
    marks.add_drift([item for item in expanded + chosen if isinstance(item, Fact)])
    return expanded + fit(chosen, fits)


def look_up(index: FactIndex, state: ContextState, names: Sequence[str]) -> tuple[list[Item], list[str]]:
    """Returns the items that `--expand` names, and the unknown names. `pack/ID` picks among facts that share an ID."""
    items: list[Item] = []
    unknown = []
    for name in dict.fromkeys(names):
        route, _, short = name.partition("/")
        found: list[Item] = [*map(index.fact, index.with_key(f"id {name}", DocumentKind.FACT))]
        in_any_pack = map(index.fact, index.with_key(f"id {short}", DocumentKind.FACT))
        found += [fact for fact in in_any_pack if fact.route == route]
        found += map(index.adr, index.with_key(f"id {name}", DocumentKind.ADR))
        for kind, rows in (("handoff", state.handoffs), ("failure", state.failures)):
            found += [StateItem(kind, row) for row in rows if row["id"] == name][-1:]
        items += found
        unknown += [] if found else [name]
    return items, unknown
