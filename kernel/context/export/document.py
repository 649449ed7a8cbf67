"""A review as one JSON document, under Barry Cache's top-level keys."""

from collections.abc import Iterator
from dataclasses import asdict

from leadline.kernel.context.export.model import ContextExport, ReviewedFact
from leadline.kernel.context.export.timeline import adr_node
from leadline.kernel.context.formats.packs import Pack
from leadline.kernel.context.tree import Json

_SEARCH_GROUPS = {"feature": "features", "fact": "facts", "adr": "adrs", "entity": "entities", "source": "sources"}


def to_json(review: ContextExport) -> Json:
    graph = _Graph(review)
    by_pack: dict[str, list[ReviewedFact]] = {pack.slug: [] for pack in review.packs}
    for each in review.facts:
        by_pack[each.fact.route].append(each)
    search: dict[str, list[Json]] = {group: [] for group in (*_SEARCH_GROUPS.values(), "timeline")}
    for node in graph.nodes.values():
        text = f"{node['label']} {node.get('subtitle', '')}".strip()
        search[_SEARCH_GROUPS.get(node["kind"], "timeline")].append({"id": node["id"], "text": text})
    return {
        "generated_at": review.generated_at,
        "repo": review.repo,
        "summary": review.summary(),
        "nodes": list(graph.nodes.values()),
        "edges": list(graph.edges.values()),
        "facts": [_fact_json(each) for each in review.facts],
        "tree": {"features": [_branch(pack, by_pack[pack.slug]) for pack in review.packs]},
        "timeline": [asdict(event) for event in review.timeline],
        "timelineView": {"features": list(_lanes(review, by_pack))},
        "search": search,
        "warnings": [issue.to_json() for issue in review.warnings],
    }


def _fact_json(each: ReviewedFact) -> Json:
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


def _branch(pack: Pack, facts: list[ReviewedFact]) -> Json:
    groups: dict[str, dict[str, list[str]]] = {key: {} for key in ("kind", "predicate", "source", "status")}
    for each in facts:
        for key, members in groups.items():
            values = [source.target for source in each.fact.sources] if key == "source" else [each.fact.row[key]]
            for value in dict.fromkeys(values):
                members.setdefault(value, []).append(f"fact:{each.fact.key}")
    return {"slug": pack.slug, "title": pack.title, "summary": pack.summary, "total": len(facts), "groups": groups}


def _lanes(review: ContextExport, by_pack: dict[str, list[ReviewedFact]]) -> Iterator[Json]:
    """Packs in the order of their first event."""
    events = {slug: [event for event in review.timeline if slug in event.routes] for slug in by_pack}
    titles = {pack.slug: pack.title for pack in review.packs}
    for slug in dict.fromkeys((*(route for event in review.timeline for route in event.routes), *by_pack)):
        kinds = {f"fact:{each.fact.key}": each.fact.row["kind"] for each in by_pack[slug]}
        own, times = events[slug], [event.timestamp for event in events[slug] if event.timestamp]
        yield {
            "route": slug,
            "title": titles[slug],
            "start": times[0] if times else None,
            "end": times[-1] if times else None,
            "decisions": [event.id for event in own if event.kind == "adr" or kinds.get(event.id) == "decision"],
            "implemented": [event.id for event in own if kinds.get(event.id) == "implemented"],
            "artifacts": sorted(
                {s.target for e in by_pack[slug] for s in e.fact.sources if s.path and s.kind != "adr"}
            ),
            "operations": [event.id for event in own if event.kind not in ("fact", "adr")],
        }


class _Graph:
    def __init__(self, review: ContextExport) -> None:
        self.nodes: dict[str, Json] = {}
        self.edges: dict[str, Json] = {}
        for adr in review.adrs:
            self._node(adr_node(adr.path), adr.id, {"status": adr.status, "date": adr.date}, adr.title, adr.path)
            for older in review.adrs if adr.supersedes else ():
                if older.id in adr.supersedes:
                    self._edge(adr_node(adr.path), "supersedes", adr_node(older.path))
        for pack in review.packs:
            self._node(f"feature:{pack.slug}", pack.title, {}, pack.summary, pack.dir)
            for edge in pack.edges:
                self._edge(
                    self._named("entity", edge.subject),
                    "related-to",
                    self._named("entity", edge.object),
                    edge.predicate,
                )
        for each in review.facts:
            self._add_fact(each)
        self._add_records(review)

    def _add_fact(self, each: ReviewedFact) -> None:
        fact, node = each.fact, f"fact:{each.fact.key}"
        meta = {"route": fact.route, "kind": fact.row["kind"], "status": fact.row["status"]}
        self._node(node, fact.id, meta, fact.text, f"{fact.file}#{fact.id}")
        self._edge(f"feature:{fact.route}", "contains", node)
        self._edge(node, "asserts", self._named("entity", fact.row["subject"]), fact.row["predicate"])
        for source in fact.sources:
            self._edge(
                node, "cites", adr_node(source.target) if source.kind == "adr" else self._named("source", source.target)
            )
        for older in each.supersedes:
            self._edge(node, "supersedes", f"fact:{older}")

    def _add_records(self, review: ContextExport) -> None:
        records = [event for event in review.timeline if event.kind not in ("fact", "adr")]
        for event in records:
            self._node(event.id, event.summary, {"status": event.status, "updated_at": event.timestamp})
        named: dict[str, list[str]] = {}
        for name, node in [
            *((e.fact.id, f"fact:{e.fact.key}") for e in review.facts),
            *((e.id.partition(":")[2], e.id) for e in records),
        ]:
            named.setdefault(name, []).append(node)
        for event in records:
            for file in event.files:
                self._edge(event.id, "touches", self._named("source", file))
            for slug in event.routes:
                self._edge(event.id, "related-to", f"feature:{slug}")
            for label, names in (("challenges", event.challenges), ("fixes", event.fixes)):
                for node in (node for name in names for node in named.get(name, ())):
                    self._edge(event.id, "related-to", node, label)

    def _named(self, kind: str, name: str) -> str:
        self._node(f"{kind}:{name}", name, {})
        return f"{kind}:{name}"

    def _node(self, node: str, label: str, meta: Json, subtitle: str = "", source: str = "") -> None:
        optional = {key: value for key, value in (("subtitle", subtitle), ("source", source)) if value}
        self.nodes.setdefault(
            node, {"id": node, "kind": node.partition(":")[0], "label": label, **optional, "meta": meta}
        )

    def _edge(self, source: str, kind: str, target: str, label: str = "") -> None:
        edge = f"{source} {kind}{f' ({label})' if label else ''} {target}"
        optional = {"label": label} if label else {}
        self.edges[edge] = {"id": edge, "source": source, "target": target, "kind": kind, **optional, "meta": {}}
