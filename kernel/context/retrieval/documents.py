"""Turns packs and ADRs into documents for the index, with weighted terms to rank by and exact keys to look up by."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import Any

from leadline.bridges.base.files import Json
from leadline.bridges.base.terms import terms
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.packs import FILES, Pack
from leadline.kernel.context.formats.rows import texts
from leadline.kernel.context.retrieval.passages import passages_of

UNIT_WEIGHT = 10
"""The weight of one ordinary occurrence. Weights are whole numbers."""
_ABOUT = 400


class DocumentKind(IntEnum):
    FACT = 0
    PACK = 1
    ADR = 2


@dataclass
class IndexedDocument:
    kind: DocumentKind
    body: Any
    weights: dict[str, int] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    """Each key holds a space, so that it cannot be mistaken for a term."""
    passages: list[str] = field(default_factory=list)
    """The texts that are compared with a task by meaning."""

    def add(self, words: Iterable[str], weight: int) -> None:
        weights = self.weights
        for term in words:
            weights[term] = weights.get(term, 0) + weight


def pack_documents(pack: Pack, adrs: list[Adr]) -> Iterator[IndexedDocument]:
    """Yields the pack's own document, and then one for each of its facts."""
    own = IndexedDocument(DocumentKind.PACK, None, passages=[f"{pack.title}: {pack.summary}"[:_ABOUT]])
    own.add(set(terms(f"{pack.slug} {pack.title}")), 3 * UNIT_WEIGHT)
    own.add(terms(pack.summary), UNIT_WEIGHT)
    own.add(terms(pack.readme), UNIT_WEIGHT // 2)
    own.add(terms(pack.graph_text), UNIT_WEIGHT // 2)
    own.add(terms(" ".join(adr.title for adr in pack.cited_adrs(adrs) if adr.status == "active")), UNIT_WEIGHT // 2)
    own.add(set(terms(" ".join(pack.idmap.values()))), UNIT_WEIGHT // 3)
    own.keys = [f"path {path}" for path in pack.mapped_paths]
    yield own
    yield from map(_fact_document, pack.facts)


def _fact_document(fact: Fact) -> IndexedDocument:
    row = fact.row
    document = IndexedDocument(DocumentKind.FACT, [fact.line, row, fact.sources], keys=[f"id {fact.id}"])
    if fact.retired:
        return document
    document.passages = passages_of(fact)
    document.add(terms(row["subject"]), 13)
    document.add(terms(f"{row['predicate']} {row['object']}"), UNIT_WEIGHT)
    document.add(terms(" ".join(row.get("tags", ()))), 7)
    document.add({term for source in fact.sources for term in _source_terms(source.target)}, 3)
    if row["kind"] != "implemented":
        document.add(terms(row["kind"]), 4)
    document.keys += [f"pack {fact.route}", *(f"path {path}" for path in fact.paths)]
    document.keys += [f"supersedes {older}" for older in texts(row.get("supersedes"))]
    return document


@lru_cache(maxsize=4096)
def _source_terms(target: str) -> list[str]:
    """Returns the terms of the file's name and its folder's. Higher folders are shared by too many files."""
    return terms(" ".join(target.split("/")[-2:]))


def adr_document(adr: Adr) -> IndexedDocument:
    document = IndexedDocument(DocumentKind.ADR, adr.to_json(), keys=[f"id {adr.id}"])
    if adr.status == "active":
        document.passages = [f"{adr.title}: {adr.summary}"[:_ABOUT]]
        document.add(terms(adr.title), 3 * UNIT_WEIGHT)
        document.add(terms(" ".join(adr.tags)), 2 * UNIT_WEIGHT)
        document.add(terms(adr.body), UNIT_WEIGHT // 2)
        document.keys += [f"path {adr.path}", *(f"supersedes {older}" for older in adr.supersedes)]
    return document


def whole_pack(pack: Pack, adrs: list[Adr]) -> Json:
    """Returns what `load --expand all` prints. Its size is the baseline that savings are measured against."""
    texts_of = {"readme": pack.readme, "idmap": pack.idmap_text, "graph": pack.graph_text}
    return {
        "feature": {"slug": pack.slug, "dir": pack.dir} | texts_of,
        "facts": [fact.row for fact in pack.facts],
        "sources": pack_files(pack.dir),
        "adrs": [adr.to_json() for adr in pack.cited_adrs(adrs)],
    }


def pack_files(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in FILES]
