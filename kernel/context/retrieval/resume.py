"""`resume`: the best facts from any pack, the last handoff and open failures, within one budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.retrieval.budget import DEFAULT_BUDGET, Spending, fit, tokens
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.marks import Marks
from leadline.kernel.context.retrieval.pack_routes import Question, find_routes
from leadline.kernel.context.retrieval.ranker import Ranking
from leadline.kernel.context.retrieval.renderer import ResumeView
from leadline.kernel.context.retrieval.slices import Item, StateItem, candidates, identity, look_up
from leadline.kernel.context.tree import ContextTree

_SMALLEST_FACT_TOKENS = 6


@dataclass(frozen=True)
class Slice:
    output: str
    """Ready to print, with secrets masked."""
    shown: list[Item]
    routes: list[str]
    spending: Spending | None
    """None if no budget applied, or nothing matched."""

    @property
    def facts(self) -> list[Fact]:
        return [item for item in self.shown if isinstance(item, Fact)]

    @property
    def has_context(self) -> bool:
        return not all(isinstance(item, StateItem) for item in self.shown)


def resume(
    tree: ContextTree,
    index: FactIndex,
    question: Question,
    budget: int = DEFAULT_BUDGET,
    expand: Sequence[str] = (),
    *,
    as_json: bool = False,
) -> Slice:
    """What `expand` names comes first and in full, even beyond the budget. `all` lifts the budget."""
    routing, state, everything = find_routes(tree, index, question), read_state(tree), "all" in expand
    ranking = Ranking() if routing.decision.status == "ambiguous" else routing.ranking
    pinned, unknown = look_up(index, state, [name for name in expand if name != "all"])
    limit = None if everything else budget // _SMALLEST_FACT_TOKENS + len(pinned) + 2
    whole = set(map(identity, pinned))
    items = [item for item in candidates(index, ranking, state, question.task, limit) if identity(item) not in whole]
    unread = sum(max(0, len(scores) - limit) for scores in (ranking.facts, ranking.adrs)) if limit else 0
    if everything:
        pinned, items, whole = pinned + items, [], whole | set(map(identity, items))
    marks, total = Marks(tree, index, state), len(pinned) + len(items) + unread
    view = ResumeView(question.task, budget, index, routing, state, marks, items, total, whole, unknown)
    render = view.json if as_json else view.text

    def fits(chosen: list[Item]) -> bool:
        return tokens(render(pinned + chosen)) <= budget

    chosen = fit(items, fits)
    marks.add_drift([item for item in pinned + chosen if isinstance(item, Fact)])
    shown = pinned + fit(chosen, fits)
    output, packs = render(shown), view.packs(shown)
    is_budgeted = packs and not everything and routing.decision.status != "ambiguous"
    return Slice(
        output, shown, [pack.slug for pack in packs], view.spending(shown, tokens(output)) if is_budgeted else None
    )
