"""Loads the best facts from any pack, the last handoff and open failures within one budget, for `resume`."""

from collections.abc import Sequence
from functools import partial

from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.retrieval.as_json import render_json
from leadline.kernel.context.retrieval.as_text import render_text
from leadline.kernel.context.retrieval.budget import BRIEF_BELOW, DEFAULT_BUDGET, barry_tokens
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.marks import Marks
from leadline.kernel.context.retrieval.pack_routes import Question, find_routes
from leadline.kernel.context.retrieval.passages import parts_for
from leadline.kernel.context.retrieval.ranker import Ranking
from leadline.kernel.context.retrieval.slices import Slice, candidates, choose, identity, look_up
from leadline.kernel.context.retrieval.view import ResumeView
from leadline.kernel.context.tree import ContextTree

_SMALLEST_FACT_TOKENS = 6


def resume(
    tree: ContextTree,
    index: FactIndex,
    question: Question,
    budget: int = DEFAULT_BUDGET,
    expand: Sequence[str] = (),
    *,
    as_json: bool = False,
    with_steps: bool = False,
) -> Slice:
    """Selects and renders the items. Those in `expand` come first and in full, even over budget; `all` lifts it.

    `with_steps` adds to the text what JSON has as its contract. In a small budget, facts come before that.
    """
    routing, state, everything = find_routes(tree, index, question), read_state(tree), "all" in expand
    ranking = Ranking() if routing.decision.status == "ambiguous" else routing.ranking
    expanded, unknown = look_up(index, state, [name for name in expand if name != "all"])
    limit = None if everything else budget // _SMALLEST_FACT_TOKENS + len(expanded) + 2
    whole = set(map(identity, expanded))
    items = [item for item in candidates(index, ranking, state, question.task, limit) if identity(item) not in whole]
    unread = sum(max(0, len(scores) - limit) for scores in (ranking.facts, ranking.adrs)) if limit else 0
    if everything:
        expanded, items, whole = expanded + items, [], whole | set(map(identity, items))
    marks, total = Marks(tree, index, state), len(expanded) + len(items) + unread
    is_brief = budget < BRIEF_BELOW
    parts = parts_for(ranking.focus, budget, whole_rows=as_json and not is_brief)
    view = ResumeView(question.task, budget, index, routing, state, marks, items, total, whole, unknown, parts)
    render = (
        partial(render_json, view) if as_json else partial(render_text, view, with_steps=with_steps and not is_brief)
    )
    shown = choose(expanded, items, marks, budget, render)
    output, packs = render(shown), view.packs(shown)
    if with_steps and not as_json:
        fuller = render_text(view, shown, with_steps=True)
        output = fuller if everything or barry_tokens(fuller) <= budget else output
    is_budgeted = packs and not everything and routing.decision.status != "ambiguous"
    usage = view.usage(shown, barry_tokens(output)) if is_budgeted else None
    return Slice(output, shown, [pack.slug for pack in packs], usage)
