"""Loads one pack within a budget, for `leadline context load`."""

from collections.abc import Sequence
from itertools import accumulate

from leadline.bridges.base.files import Json, compact_json
from leadline.bridges.base.secrets import mask, mask_all
from leadline.bridges.base.text import safe_line
from leadline.kernel.context.formats.adrs import Adr, paths_by_name, read_adrs
from leadline.kernel.context.formats.facts import CONFIDENCES, Fact
from leadline.kernel.context.formats.packs import Pack, pack_slugs, read_pack
from leadline.kernel.context.formats.rows import parse_time
from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.retrieval.as_json import adr_json
from leadline.kernel.context.retrieval.budget import BRIEF_BELOW, TokenUsage, barry_tokens, json_with_size
from leadline.kernel.context.retrieval.documents import pack_files, whole_pack
from leadline.kernel.context.retrieval.index import FactIndex, pack_of
from leadline.kernel.context.retrieval.marks import Marks, fact_json
from leadline.kernel.context.retrieval.meaning import Patience
from leadline.kernel.context.retrieval.passages import parts_for
from leadline.kernel.context.retrieval.ranker import Ranking, rank
from leadline.kernel.context.retrieval.slices import Item, Slice, choose
from leadline.kernel.context.tree import ContextTree

_KIND_ORDER = {"decision": 5, "constraint": 5, "risk": 4, "implemented": 3, "test": 2, "open-question": 2}


def load(tree: ContextTree, index: FactIndex, route: str, task: str, budget: int, expand: Sequence[str]) -> Slice:
    if route not in pack_slugs(tree):
        return Slice(compact_json({"feature": None, "facts": [], "adrs": [], "sources": []}), [], [], None)
    adrs = read_adrs(tree, [])
    pack = read_pack(tree, route, paths_by_name(adrs))
    warnings = {"warnings": mask_all([issue.to_json() for issue in pack.issues[:3]])} if pack.issues else {}
    whole = whole_pack(pack, adrs)
    if "all" in expand:
        return Slice(compact_json(mask_all(whole) | warnings), [*pack.facts], [route], None)
    everything: list[Fact | Adr] = [*pack.facts, *adrs]
    expanded: list[Item] = [item for name in dict.fromkeys(expand) for item in everything if item.id == name]
    unknown = [name for name in expand if all(item.id != name for item in expanded)]
    ranking = rank(index, task, related_only=False, patience=Patience.COMMAND) if task else Ranking()
    in_force: list[Item] = [*_ranked(index, pack, ranking), *(a for a in pack.cited_adrs(adrs) if a.status == "active")]
    items = [item for item in in_force if item.id not in expand]
    marks = Marks(tree, index, read_state(tree))
    brief, baseline = budget < BRIEF_BELOW, barry_tokens(compact_json(whole))
    feature = {"slug": route, "title": mask(pack.title), "summary": safe_line(pack.summary, budget // 4)}

    parts = parts_for(ranking.focus, budget, whole_rows=not brief)

    def fact_of(fact: Fact) -> Json:
        if fact.id in expand:
            return fact_json(fact, marks.of(fact), brief=False, route=route)
        return fact_json(fact, marks.of(fact), brief=brief, route=route, part=parts(fact))

    def usage(shown: list[Item], used: int) -> TokenUsage:
        return TokenUsage(budget, used, baseline, len(expanded) + len(items) - len(shown))

    def render(shown: list[Item]) -> str:
        present = set(map(id, chosen := shown[len(expanded) :]))
        dropped = [mask(item.id) for item in items[: len(chosen) + budget] if id(item) not in present]
        # Their IDs may take a quarter of the room.
        listed = dropped[: sum(size <= budget for size in accumulate(len(name) + 3 for name in dropped))]
        document: Json = {
            "feature": feature,
            "facts": [fact_of(item) for item in shown if isinstance(item, Fact)],
            "adrs": [adr_json(item, whole=item.id in expand, width=300) for item in shown if isinstance(item, Adr)],
            "sources": pack_files(pack.dir),
        } | warnings
        return json_with_size(lambda used: document | {"budget": usage(shown, used).to_json(listed, unknown)})

    shown = choose(expanded, items[: budget // 10 + 10], marks, budget, render)
    output = render(shown)
    return Slice(output, shown, [route], usage(shown, barry_tokens(output)))


def _ranked(index: FactIndex, pack: Pack, ranking: Ranking) -> list[Fact]:
    """Orders the pack's facts in force by how well they match the task, and then by kind, confidence and date."""
    found = ranking.facts
    scores = {index.fact(n).line: score for n, score in found.items() if index.packs[pack_of(n)].slug == pack.slug}

    def order(fact: Fact) -> tuple[float, int, int, float, str]:
        confidence = CONFIDENCES.index(fact.row.get("confidence", "medium"))
        updated = time.timestamp() if (time := parse_time(fact.row["updated_at"])) else 0
        return -scores.get(fact.line, 0), -_KIND_ORDER[fact.row["kind"]], -confidence, -updated, fact.id

    return sorted((fact for fact in pack.facts if not fact.retired), key=order)
