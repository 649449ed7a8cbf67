"""Reads a repository's whole context into typed values. Their text is untrusted, so pages must escape it."""

from dataclasses import dataclass, field

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.files import Json
from leadline.kernel.context.export.timeline import TimelineEntry, build_timeline
from leadline.kernel.context.formats import state as records
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.packs import Pack, read_corpus
from leadline.kernel.context.formats.rows import Issue, texts
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.freshness.drift import Drift, find_drift
from leadline.kernel.context.tree import ContextTree
from leadline.kernel.context.validation import find_stale

_DRIFT_SECONDS = 20


@dataclass(frozen=True)
class ExportedFact:
    fact: Fact
    drift: Drift
    challenged_by: str | None = None
    """The ID of an open failure."""
    contradicted: bool = False
    """Whether its evidence failed when `validate` last checked it. An export runs no checks."""
    supersedes: list[str] = field(default_factory=list)
    """The keys of the older facts."""
    superseded_by: list[str] = field(default_factory=list)
    """The keys of the facts in force that supersede it."""

    @property
    def needs_attention(self) -> bool:
        return bool(self.drift.changed or self.drift.missing or self.challenged_by or self.contradicted)


@dataclass(frozen=True)
class ContextExport:
    generated_at: str
    repo: str
    packs: list[Pack]
    facts: list[ExportedFact]
    adrs: list[Adr]
    timeline: list[TimelineEntry]
    """Facts, ADRs, handoffs, failures and strategies, oldest first."""
    warnings: list[Issue]

    def summary(self) -> Json:
        kinds = [event.kind for event in self.timeline]
        return {
            "features": len(self.packs),
            "facts": len(self.facts),
            "adrs": len(self.adrs),
            "sources": len({source.target for each in self.facts for source in each.fact.sources}),
            "handoffs": kinds.count("handoff"),
            "failures": kinds.count("failure"),
            "open_failures": sum((event.kind, event.status) == ("failure", "open") for event in self.timeline),
            "strategies": kinds.count("strategy"),
            "drifted": sum(bool(each.drift.changed or each.drift.missing) for each in self.facts),
            "challenged": sum(bool(each.challenged_by) for each in self.facts),
        }


def export_context(tree: ContextTree) -> ContextExport:
    """Reads the files afresh, without the index, and writes nothing."""
    corpus, state = read_corpus(tree), records.read_state(tree)
    issues = corpus.issues + state.issues
    kinds = {"failure": records.FAILURE_PATTERNS, "strategy": records.STRATEGIES}
    others = {kind: records.read_records(tree, file, issues) for kind, file in kinds.items()}
    report, contradicted = find_drift(tree, corpus.facts, _DRIFT_SECONDS), confirmations.read_contradicted(tree)
    keys_by_id: dict[str, list[str]] = {}
    for fact in corpus.facts:
        keys_by_id.setdefault(fact.id, []).append(fact.key)
    facts = [
        ExportedFact(
            fact,
            report.drifted.get(fact.key, Drift()),
            state.challenger_of(fact),
            bool(contradicted) and confirmations.evidence_key(fact) in contradicted,
            [key for older in texts(fact.row.get("supersedes")) for key in _superseded_keys(fact, older, keys_by_id)],
        )
        for fact in corpus.facts
    ]
    by_key = {each.fact.key: each for each in facts}
    for newer in (each for each in facts if not each.fact.retired):
        for key in newer.supersedes:
            by_key[key].superseded_by.append(newer.fact.key)
    timeline, warnings = build_timeline(corpus, state, others), [*issues, *find_stale(tree, corpus, report)]
    return ContextExport(stamp(tree.now()), str(tree.root), corpus.packs, facts, corpus.adrs, timeline, warnings)


def _superseded_keys(fact: Fact, older: str, keys_by_id: dict[str, list[str]]) -> list[str]:
    """Returns the keys of the facts with the ID `older`. One in the fact's own pack hides the others."""
    keys = keys_by_id.get(older, [])
    return [f"{fact.route}/{older}"] if f"{fact.route}/{older}" in keys else keys
