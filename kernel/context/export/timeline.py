"""Lists facts, ADRs and records of work by time, each with the packs that it belongs to."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from leadline.bridges.base.files import Json
from leadline.bridges.base.terms import terms
from leadline.kernel.context.formats.packs import Corpus, Pack
from leadline.kernel.context.formats.rows import parse_time, texts
from leadline.kernel.context.formats.state import ContextState
from leadline.kernel.context.retrieval import vocabulary
from leadline.kernel.context.tree import FEATURES, repo_path

_RUN_SUFFIX = re.compile(r" \(run \S+, verified[^()]*\)$")
"""What the kernel adds to each handoff, which says nothing about the work."""


@dataclass(frozen=True)
class TimelineEntry:
    id: str
    """The ID of its node in the graph: `fact:<pack>/<ID>`, `adr:<file name>`, or the kind and the record's ID."""
    kind: str
    """`fact`, `adr`, `handoff`, `failure` or `strategy`."""
    timestamp: str
    """The time as it was written, or empty if there is none."""
    summary: str
    status: str
    routes: list[str]
    files: list[str] = field(default_factory=list)
    challenges: list[str] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)


def adr_node(path: str) -> str:
    """Returns the ID of an ADR's node. It is made from the file name, since two ADRs may share an ID."""
    return f"adr:{path.rpartition('/')[2].removesuffix('.md')}"


def build_timeline(corpus: Corpus, state: ContextState, others: dict[str, list[Json]]) -> list[TimelineEntry]:
    events = [
        TimelineEntry(f"fact:{f.key}", "fact", f.row["updated_at"], f.text, f.row["status"], [f.route], f.paths)
        for f in corpus.facts
    ]
    linked = {pack.slug: {adr.path for adr in pack.cited_adrs(corpus.adrs)} for pack in corpus.packs}
    for adr in corpus.adrs:
        routes = [slug for slug, paths in linked.items() if adr.path in paths]
        summary = f"{adr.id}: {adr.title}" + (f" ({adr.standing})" if adr.superseded_by else "")
        events.append(TimelineEntry(adr_node(adr.path), "adr", adr.date, summary, adr.status, routes, [adr.path]))
    still_open = {row["id"] for row in state.open_failures}
    failures = [
        row | {"status": "fixed"} if row.get("status") == "open" and row["id"] not in still_open else row
        for row in state.failures
    ]
    owners = PackFinder(corpus.packs)
    for kind, rows in (("handoff", state.handoffs), ("failure", failures), *others.items()):
        for row in {row["id"]: row for row in rows}.values():
            files, challenges, fixes = (texts(row.get(key)) for key in ("files", "challenges", "fixes"))
            routes = owners.of_files(files) or owners.of_facts(challenges) or owners.of_words(row["summary"])
            when, status = (str(row.get(key) or "") for key in ("updated_at", "status"))
            node = f"{kind}:{row['id']}"
            events.append(TimelineEntry(node, kind, when, row["summary"], status, routes, files, challenges, fixes))
    return sorted(events, key=lambda event: time.timestamp() if (time := parse_time(event.timestamp)) else math.inf)


class PackFinder:
    """Finds the packs that a handoff or another record of work belongs to."""

    def __init__(self, packs: list[Pack]) -> None:
        self._packs = packs
        self._paths = {p.slug: p.mapped_paths | {path for fact in p.facts for path in fact.paths} for p in packs}
        self._words: dict[str, set[str]] = {}

    def of_files(self, files: list[str]) -> list[str]:
        touched = set(map(repo_path, files))
        in_pack = {slug for slug in self._paths if any(file.startswith(f"{FEATURES}/{slug}/") for file in touched)}
        return [slug for slug, paths in self._paths.items() if touched & paths or slug in in_pack]

    def of_facts(self, names: list[str]) -> list[str]:
        return [pack.slug for pack in self._packs if names and any(fact.id in names for fact in pack.facts)]

    def of_words(self, summary: str) -> list[str]:
        """Returns the one pack that shares the most words with `summary`, if it shares two and at least half."""
        if not self._words:
            for pack in self._packs:
                self._words[pack.slug] = set(terms(" ".join((pack.slug, pack.readme, *(f.text for f in pack.facts)))))
        asked = set(terms(_RUN_SUFFIX.sub("", summary))) - vocabulary.filler()
        enough = max(2, len(asked) / 2)
        shared = {slug: asked & words for slug, words in self._words.items()}
        spread = Counter(term for words in shared.values() for term in words)
        scores = {
            slug: sum(1 / spread[term] for term in words) for slug, words in shared.items() if len(words) >= enough
        }
        return [max(scores, key=scores.__getitem__)] if scores else []
