"""Reads feature packs. A pack is a folder with README.md, IDMAP.md, KG.adj and FACTS.jsonl; its slug is its "route"."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from leadline.bridges.base.errors import LeadlineError
from leadline.kernel.context.formats import markdown
from leadline.kernel.context.formats.adrs import Adr, paths_by_name, read_adrs
from leadline.kernel.context.formats.facts import Fact, facts_file, schema_errors, sources_of
from leadline.kernel.context.formats.rows import Issue, read_rows
from leadline.kernel.context.formats.sources import Source, read_idmap, resolve
from leadline.kernel.context.tree import FEATURES, ContextTree, as_text

FILES = ("README.md", "IDMAP.md", "KG.adj", "FACTS.jsonl")


class Edge(NamedTuple):
    subject: str
    predicate: str
    object: str


@dataclass(frozen=True)
class Pack:
    slug: str
    readme: str
    idmap_text: str
    graph_text: str
    idmap: dict[str, str]
    edges: list[Edge]
    facts: list[Fact]
    """The rows that fit the schema, in the file's order."""
    issues: list[Issue]

    @property
    def dir(self) -> str:
        return f"{FEATURES}/{self.slug}"

    @property
    def title(self) -> str:
        return markdown.title(self.readme) or self.slug

    @property
    def summary(self) -> str:
        return markdown.summary(self.readme)

    @property
    def mapped_paths(self) -> set[str]:
        return {path for name in self.idmap if (path := resolve(name, self.idmap, {}).path)}

    def cited_adrs(self, adrs: list[Adr]) -> list[Adr]:
        cited = {source.target for fact in self.facts for source in fact.sources if source.kind == "adr"}
        return [adr for adr in adrs if adr.path in cited]


@dataclass(frozen=True)
class Corpus:
    """All packs and ADRs, read straight from the files. Retrieval uses the index instead."""

    packs: list[Pack]
    adrs: list[Adr]
    issues: list[Issue]

    @property
    def facts(self) -> list[Fact]:
        return [fact for pack in self.packs for fact in pack.facts]


def read_corpus(tree: ContextTree) -> Corpus:
    issues: list[Issue] = []
    adrs = read_adrs(tree, issues)
    adr_paths = paths_by_name(adrs)
    packs = [read_pack(tree, slug, adr_paths) for slug in pack_slugs(tree)]
    return Corpus(packs, adrs, issues + [issue for pack in packs for issue in pack.issues])


def pack_slugs(tree: ContextTree) -> list[str]:
    return [name for name in tree.names_in(FEATURES) if tree.is_folder(f"{FEATURES}/{name}")]


def read_pack(tree: ContextTree, slug: str, adr_paths: Mapping[str, str]) -> Pack:
    return parse_pack(slug, *pack_bytes(tree, slug), adr_paths)


def pack_bytes(tree: ContextTree, slug: str) -> tuple[list[bytes], list[Issue]]:
    """Reads a pack's four files. A file that is absent or unreadable is returned empty."""
    contents, issues = [], []
    for name in FILES:
        try:
            contents.append(tree.read_bytes(f"{FEATURES}/{slug}/{name}") or b"")
        except LeadlineError as error:
            contents.append(b"")
            issues.append(Issue(f"{FEATURES}/{slug}/{name}", str(error)))
    return contents, issues


def parse_pack(slug: str, contents: list[bytes], unreadable: list[Issue], adr_paths: Mapping[str, str]) -> Pack:
    readme, idmap_text, graph_text, rows = map(as_text, contents)
    issues, file = list(unreadable), facts_file(slug)
    idmap = read_idmap(idmap_text, f"{FEATURES}/{slug}/IDMAP.md", issues)
    edges = _edges(graph_text, f"{FEATURES}/{slug}/KG.adj", issues)

    @cache
    def source(ref: str) -> Source:
        return resolve(ref, idmap, adr_paths)

    facts, first_lines = [], dict[str, int]()
    for line, row in read_rows(rows, file, issues):
        if problems := schema_errors(row):
            issues += [Issue(file, f"invalid fact: {problem}", line) for problem in problems]
            continue
        if (first := first_lines.setdefault(row["id"], line)) != line:
            issues.append(Issue(file, f"duplicate fact ID {row['id'][:80]}, first used on line {first}", line))
        fact = Fact(slug, line, row, sources_of(row, source))
        unknown = [item.ref for item in fact.sources if item.kind == "unknown-id"]
        issues += [Issue(file, f"unknown source ID {ref[:80]}; add it to IDMAP.md", line) for ref in unknown]
        facts.append(fact)
    return Pack(slug, readme, idmap_text, graph_text, idmap, edges, facts, issues)


def _edges(text: str, file: str, issues: list[Issue]) -> list[Edge]:
    edges = []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if len(words) < 3:
            issues.append(Issue(file, "malformed KG edge; write subject, predicate and object", number))
        else:
            edges.append(Edge(words[0], words[1], " ".join(words[2:])))
    return edges
