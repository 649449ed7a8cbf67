"""A repository's context as typed values, for `review --json` and for pages. Text in it is untrusted: escape it."""

from dataclasses import dataclass, field

from leadline.bridges.base.clock import stamp
from leadline.kernel.context.export.timeline import TimelineEntry, events_of
from leadline.kernel.context.formats import state as records
from leadline.kernel.context.formats.adrs import Adr
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.packs import Pack, read_corpus
from leadline.kernel.context.formats.rows import Issue, texts
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.freshness.drift import Drift, find_drift
from leadline.kernel.context.tree import ContextTree, Json
from leadline.kernel.context.validation import rot

_DRIFT_SECONDS = 20


@dataclass(frozen=True)
class ReviewedFact:
    fact: Fact
    """With its `route`, `key`, `text`, `row` and resolved `sources`."""
    drift: Drift
    challenged_by: str | None = None
    """The ID of an open failure."""
    contradicted: bool = False
    """Its evidence failed when `validate` last checked it. Reviewing checks nothing."""
    supersedes: list[str] = field(default_factory=list)
    """The keys of the older facts."""

    @property
    def needs_attention(self) -> bool:
        return bool(self.drift.changed or self.drift.missing or self.challenged_by or self.contradicted)


@dataclass(frozen=True)
class ContextExport:
    generated_at: str
    repo: str
    packs: list[Pack]
    facts: list[ReviewedFact]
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


def review(tree: ContextTree) -> ContextExport:
    """Reads the files afresh, and writes nothing."""
    corpus, state = read_corpus(tree), records.read_state(tree)
    issues = corpus.issues + state.issues
    others = {
        "failure": records.read_records(tree, records.FAILURE_PATTERNS, issues),
        "strategy": records.read_records(tree, records.STRATEGIES, issues),
    }
    survey, contradicted = find_drift(tree, corpus.facts, _DRIFT_SECONDS), confirmations.contradicted(tree)
    holders: dict[str, list[str]] = {}
    for fact in corpus.facts:
        holders.setdefault(fact.id, []).append(fact.key)
    facts = [
        ReviewedFact(
            fact,
            survey.drifted.get(fact.key, Drift()),
            state.challenged.get(fact.id) or state.challenged.get(fact.key),
            bool(contradicted) and confirmations.evidence_key(fact) in contradicted,
            [key for older in texts(fact.row.get("supersedes")) for key in _meant(fact, older, holders)],
        )
        for fact in corpus.facts
    ]
    timeline, warnings = events_of(corpus, state, others), [*issues, *rot(tree, corpus, survey)]
    return ContextExport(stamp(tree.now()), str(tree.root), corpus.packs, facts, corpus.adrs, timeline, warnings)


def _meant(fact: Fact, older: str, holders: dict[str, list[str]]) -> list[str]:
    keys = holders.get(older, [])
    return [f"{fact.route}/{older}"] if f"{fact.route}/{older}" in keys else keys
