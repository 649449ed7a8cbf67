"""`load`: one pack within a budget."""

from collections.abc import Sequence
from itertools import accumulate

from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats.adrs import Adr, paths_by_name, read_adrs
from leadline.kernel.context.formats.facts import CONFIDENCES, Fact
from leadline.kernel.context.formats.packs import Pack, pack_slugs, read_pack
from leadline.kernel.context.formats.rows import moment
from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.retrieval.budget import BRIEF_BELOW, DEFAULT_BUDGET, Spending, fit, self_measured, tokens
from leadline.kernel.context.retrieval.documents import linked_adrs, pack_files, whole_pack
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.retrieval.marks import Marks, fact_json
from leadline.kernel.context.retrieval.ranker import rank
from leadline.kernel.context.retrieval.renderer import adr_json
from leadline.kernel.context.retrieval.resume import Slice
from leadline.kernel.context.retrieval.slices import Item
from leadline.kernel.context.tree import ContextTree, Json, compact

_KIND_ORDER = {"decision": 5, "constraint": 5, "risk": 4, "implemented": 3, "test": 2, "open-question": 2}


def load(
    tree: ContextTree,
    index: FactIndex,
    route: str,
    task: str = "",
    budget: int = DEFAULT_BUDGET,
    expand: Sequence[str] = (),
) -> Slice:
    if route not in pack_slugs(tree):
        return Slice(compact({"feature": None, "facts": [], "adrs": [], "sources": []}), [], [], None)
    adrs = read_adrs(tree, [])
    pack = read_pack(tree, route, paths_by_name(adrs))
    warnings = {"warnings": mask_all([issue.to_json() for issue in pack.issues[:3]])} if pack.issues else {}
    whole = whole_pack(pack, adrs)
    if "all" in expand:
        return Slice(compact(mask_all(whole) | warnings), [*pack.facts], [route], None)
    everything: list[Fact | Adr] = [*pack.facts, *adrs]
    pinned: list[Item] = [item for name in dict.fromkeys(expand) for item in everything if item.id == name]
    unknown = [name for name in expand if all(item.id != name for item in pinned)]
    in_force: list[Item] = [*_ranked(index, pack, task), *(a for a in linked_adrs(pack, adrs) if a.status == "active")]
    items = [item for item in in_force if item.id not in expand]
    marks, brief, baseline = Marks(tree, index, read_state(tree)), budget < BRIEF_BELOW, tokens(compact(whole))
    feature = {"slug": route, "title": mask(pack.title), "summary": one_line(mask(pack.summary), budget // 4)}

    def render(chosen: list[Item]) -> str:
        shown, present = pinned + chosen, set(map(id, chosen))
        dropped = [mask(item.id) for item in items[: len(chosen) + budget] if id(item) not in present]
        # Their IDs may take a quarter of the room.
        listed = dropped[: sum(size <= budget for size in accumulate(len(name) + 3 for name in dropped))]
        document: Json = {
            "feature": feature,
            "facts": [
                fact_json(item, marks.of(item), brief=brief and item.id not in expand, route=route)
                for item in shown
                if isinstance(item, Fact)
            ],
            "adrs": [adr_json(item, whole=item.id in expand, width=300) for item in shown if isinstance(item, Adr)],
            "sources": pack_files(pack.dir),
        } | warnings
        left = len(items) - len(chosen)
        return self_measured(
            lambda used: document | {"budget": Spending(budget, used, baseline, left).to_json(listed, unknown)}
        )

    def fits(chosen: list[Item]) -> bool:
        return tokens(render(chosen)) <= budget

    chosen = fit(items[: budget // 10 + 10], fits)
    marks.add_drift([item for item in pinned + chosen if isinstance(item, Fact)])
    chosen = fit(chosen, fits)
    output = render(chosen)
    return Slice(output, pinned + chosen, [route], Spending(budget, tokens(output), baseline, len(items) - len(chosen)))


def _ranked(index: FactIndex, pack: Pack, task: str) -> list[Fact]:
    """By the task, then by kind, confidence and date."""
    found = rank(index, task, gate=False).facts if task else {}
    scores = {index.fact(n).line: score for n, score in found.items() if index.packs[pack_of(n)].slug == pack.slug}

    def order(fact: Fact) -> tuple[float, int, int, float, str]:
        time, sureness = moment(fact.row["updated_at"]), CONFIDENCES.index(fact.row.get("confidence", "medium"))
        return (
            -scores.get(fact.line, 0),
            -_KIND_ORDER[fact.row["kind"]],
            -sureness,
            -time.timestamp() if time else 0,
            fact.id,
        )

    return sorted((fact for fact in pack.facts if not fact.retired), key=order)
