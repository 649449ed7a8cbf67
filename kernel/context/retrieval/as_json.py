"""Renders the result of `resume` as JSON with Barry Cache's keys."""

from leadline.bridges.base.files import Json
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact, facts_file
from leadline.kernel.context.formats.rows import texts
from leadline.kernel.context.retrieval.budget import json_with_size
from leadline.kernel.context.retrieval.documents import pack_files
from leadline.kernel.context.retrieval.index import PackEntry
from leadline.kernel.context.retrieval.marks import fact_json
from leadline.kernel.context.retrieval.pack_routes import warnings_of
from leadline.kernel.context.retrieval.slices import Item, StateItem
from leadline.kernel.context.retrieval.view import VALIDATE_COMMAND, WHOLE, ResumeView, clip


def adr_json(adr: Adr, *, whole: bool, width: int) -> Json:
    masked: Json = mask_all(adr.to_json() if whole else {"id": adr.id, "title": adr.title, "path": adr.path})
    return masked | {"summary": clip(adr.summary, width)}


def render_json(view: ResumeView, shown: list[Item]) -> str:
    decision, packs = view.routing.decision, view.packs(shown)
    facts = [item for item in shown if isinstance(item, Fact)]
    # The task is repeated three times, so a long one would leave no room for facts.
    echo = clip(view.task, 24 if view.brief else view.budget // 8)
    most, width = (2, 24) if view.brief else (3, 80)
    routes = [route | {"reason": clip(route["reason"], width)} for route in view.routing.routes[:most]]
    contract = {
        "task_goal": echo,
        "first_action": view.first_action(facts),
        "edit_scope": mask_all(view.edit_scope(facts)),
    }
    document: Json = {
        "task": clip(view.task, max(40, view.budget // 3)),
        "context": {"task": echo, "routes": routes},
        "execution_contract": contract | {"validation_commands": [VALIDATE_COMMAND], "contract_strength": "soft"},
    }
    document |= mask_all(view.routing.extras | warnings_of(view.index, 1 if view.brief else 3))
    for record in (item for item in shown if isinstance(item, StateItem)):
        if record.kind == "failure":
            document.setdefault("open_failures", []).append(_record_json(view, record))
        elif record.row is view.state.handoffs[-1]:
            document["last_handoff"] = _record_json(view, record)
        else:
            document.setdefault("handoffs", []).append(_record_json(view, record))
    has_preview = packs or view.unknown or any(isinstance(item, Adr) for item in view.items + shown)
    if decision.status == "ambiguous" or not has_preview:
        return json_with_size(lambda used: document)
    preview, dropped = _preview(view, shown, facts, packs[0] if packs else None), view.dropped(shown)

    def with_preview(used: int) -> Json:
        budget = view.usage(shown, used).to_json(dropped, view.unknown)
        return document | {"context_preview": preview | {"budget": budget}}

    return json_with_size(with_preview)


def _preview(view: ResumeView, shown: list[Item], facts: list[Fact], pack: PackEntry | None) -> Json:
    slug, width = pack.slug if pack else None, 24 if view.brief else 200
    adrs = [item for item in shown if isinstance(item, Adr)]
    return {
        "feature": pack and {"slug": slug, "title": clip(pack.title, 80), "summary": clip(pack.summary, width)},
        "facts": [
            fact_json(
                fact,
                view.marks.of(fact),
                brief=view.brief and fact.key not in view.whole,
                route=slug,
                part=view.part(fact),
            )
            for fact in facts
        ],
        "adrs": [adr_json(adr, whole=adr.path in view.whole, width=view.width(adr)) for adr in adrs],
        "sources": [] if not pack else [facts_file(pack.slug)] if view.brief else pack_files(pack.dir),
    }


def _record_json(view: ResumeView, record: StateItem) -> Json:
    row, width = record.row, view.width(record)
    shown: Json = mask_all(row)
    if width != WHOLE:
        in_full = ("id", "status", "updated_at", "summary", "expected", "actual")
        words = ("id", "status", "summary") if view.brief else in_full
        lists = () if view.brief else ("files", "challenges")
        shown = {key: clip(str(row[key]), width) for key in words if key in row}
        shown |= {key: [clip(name, width) for name in texts(row[key])[:8]] for key in lists if key in row}
    return shown | ({"marks": ["challenged"]} if record.id in view.state.challenged else {})
