"""Writes an export as one JSON document, under Barry Cache's top-level keys."""

from collections.abc import Iterator
from dataclasses import asdict

from leadline.bridges.base.files import Json
from leadline.kernel.context.export.contents import ContextExport, ExportedFact
from leadline.kernel.context.export.timeline import adr_node
from leadline.kernel.context.formats.packs import Pack

_SEARCH_GROUPS = {"feature": "features", "fact": "facts", "adr": "adrs", "entity": "entities", "source": "sources"}


def to_json(export: ContextExport) -> Json:
    graph = _Graph(export)
    by_pack: dict[str, list[ExportedFact]] = {pack.slug: [] for pack in export.packs}
    for each in export.facts:
        by_pack[each.fact.route].append(each)
    search: dict[str, list[Json]] = {group: [] for group in (*_SEARCH_GROUPS.values(), "timeline")}
    for node in graph.nodes.values():
        text = f"{node['label']} {node.get('subtitle', '')}".strip()
        search[_SEARCH_GROUPS.get(node["kind"], "timeline")].append({"id": node["id"], "text": text})
    return {
        "generated_at": export.generated_at,
        "repo": export.repo,
        "summary": export.summary(),
        "nodes": list(graph.nodes.values()),
        "edges": list(graph.edges.values()),
        "facts": [_fact_json(each) for each in export.facts],
        "tree": {"features": [_pack_outline(pack, by_pack[pack.slug]) for pack in export.packs]},
        "timeline": [asdict(event) for event in export.timeline],
        "timelineView": {"features": list(_pack_timelines(export, by_pack))},
        "search": search,
        "warnings": [issue.to_json() for issue in export.warnings],
    }


def _fact_json(each: ExportedFact) -> Json:
    fact = each.fact
    return fact.row | {
        "route": fact.route,
        "node": f"fact:{fact.key}",
        "source": f"{fact.file}#{fact.id}",
        "line": fact.line,
        "sources": [source._asdict() for source in fact.sources],
        "drift": asdict(each.drift),
        "challenged_by": each.challenged_by,
        "contradicted": each.contradicted,
    }


def _pack_outline(pack: Pack, facts: list[ExportedFact]) -> Json:
    groups: dict[str, dict[str, list[str]]] = {key: {} for key in ("kind", "predicate", "source", "status")}
    for each in facts:
        for key, members in groups.items():
            values = [source.target for source in each.fact.sources] if key == "source" else [each.fact.row[key]]
            for value in dict.fromkeys(values):
                members.setdefault(value, []).append(f"fact:{each.fact.key}")
    return {"slug": pack.slug, "title": pack.title, "summary": pack.summary, "total": len(facts), "groups": groups}


def _pack_timelines(export: ContextExport, by_pack: dict[str, list[ExportedFact]]) -> Iterator[Json]:
    """Yields the timeline of each pack, in the order of the packs' first events."""
    events = {slug: [event for event in export.timeline if slug in event.routes] for slug in by_pack}
    titles = {pack.slug: pack.title for pack in export.packs}
    for slug in dict.fromkeys((*(route for event in export.timeline for route in event.routes), *by_pack)):
        kinds = {f"fact:{each.fact.key}": each.fact.row["kind"] for each in by_pack[slug]}
        sources = [source for each in by_pack[slug] for source in each.fact.sources]
        own, times = events[slug], [event.timestamp for event in events[slug] if event.timestamp]
        yield {
            "route": slug,
            "title": titles[slug],
            "start": times[0] if times else None,
            "end": times[-1] if times else None,
            "decisions": [event.id for event in own if event.kind == "adr" or kinds.get(event.id) == "decision"],
            "implemented": [event.id for event in own if kinds.get(event.id) == "implemented"],
            "artifacts": sorted({source.target for source in sources if source.path and source.kind != "adr"}),
            "operations": [event.id for event in own if event.kind not in ("fact", "adr")],
        }


class _Graph:
    def __init__(self, export: ContextExport) -> None:
        self.nodes: dict[str, Json] = {}
        self.edges: dict[str, Json] = {}
        for adr in export.adrs:
            self._node(adr_node(adr.path), adr.id, {"status": adr.status, "date": adr.date}, adr.title, adr.path)
            for older in export.adrs if adr.supersedes else ():
                if adr.id in older.superseded_by:
                    self._edge(adr_node(adr.path), "supersedes", adr_node(older.path))
        for pack in export.packs:
            self._node(f"feature:{pack.slug}", pack.title, {}, pack.summary, pack.dir)
            for edge in pack.edges:
                start, end = self._leaf("entity", edge.subject), self._leaf("entity", edge.object)
                self._edge(start, "related-to", end, edge.predicate)
        for each in export.facts:
            self._add_fact(each)
        self._add_records(export)

    def _add_fact(self, each: ExportedFact) -> None:
        fact, node = each.fact, f"fact:{each.fact.key}"
        meta = {"route": fact.route, "kind": fact.row["kind"], "status": fact.row["status"]}
        self._node(node, fact.id, meta, fact.text, f"{fact.file}#{fact.id}")
        self._edge(f"feature:{fact.route}", "contains", node)
        self._edge(node, "asserts", self._leaf("entity", fact.row["subject"]), fact.row["predicate"])
        for source in fact.sources:
            cited = adr_node(source.target) if source.kind == "adr" else self._leaf("source", source.target)
            self._edge(node, "cites", cited)
        for older in each.supersedes:
            self._edge(node, "supersedes", f"fact:{older}")

    def _add_records(self, export: ContextExport) -> None:
        records = [event for event in export.timeline if event.kind not in ("fact", "adr")]
        for event in records:
            self._node(event.id, event.summary, {"status": event.status, "updated_at": event.timestamp})
        named: dict[str, list[str]] = {}
        for each in export.facts:
            named.setdefault(each.fact.id, []).append(f"fact:{each.fact.key}")
        for event in records:
            named.setdefault(event.id.partition(":")[2], []).append(event.id)
        for event in records:
            for file in event.files:
                self._edge(event.id, "touches", self._leaf("source", file))
            for slug in event.routes:
                self._edge(event.id, "related-to", f"feature:{slug}")
            for label, names in (("challenges", event.challenges), ("fixes", event.fixes)):
                for node in (node for name in names for node in named.get(name, ())):
                    self._edge(event.id, "related-to", node, label)

    def _leaf(self, kind: str, name: str) -> str:
        self._node(f"{kind}:{name}", name, {})
        return f"{kind}:{name}"

    def _node(self, node: str, label: str, meta: Json, subtitle: str = "", source: str = "") -> None:
        optional = {key: value for key, value in (("subtitle", subtitle), ("source", source)) if value}
        kind = node.partition(":")[0]
        self.nodes.setdefault(node, {"id": node, "kind": kind, "label": label, **optional, "meta": meta})

    def _edge(self, source: str, kind: str, target: str, label: str = "") -> None:
        edge = f"{source} {kind}{f' ({label})' if label else ''} {target}"
        optional = {"label": label} if label else {}
        self.edges[edge] = {"id": edge, "source": source, "target": target, "kind": kind, **optional, "meta": {}}
