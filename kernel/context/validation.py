"""Validates a repository's context. Broken formats and contradicted facts are errors; stale facts are warnings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from leadline.bridges.base.files import Json
from leadline.bridges.base.text import counted
from leadline.kernel.context.formats import tasks, workspaces
from leadline.kernel.context.formats.facts import Fact, facts_file
from leadline.kernel.context.formats.packs import Corpus, read_corpus
from leadline.kernel.context.formats.rows import Issue, parse_time, texts
from leadline.kernel.context.formats.sources import resolve
from leadline.kernel.context.formats.state import ContextState, read_state
from leadline.kernel.context.freshness.drift import DriftReport, find_drift, without_history
from leadline.kernel.context.freshness.evidence import CheckedFact, CheckPolicy, check_evidence
from leadline.kernel.context.tree import CONTEXT, ContextTree

REQUIRED = tuple(f"{CONTEXT}/{name}" for name in ("INDEX.md", "LOG.md", "MAINTENANCE.md", "schema/fact.schema.json"))
STALE_AFTER_DAYS = 180


@dataclass(frozen=True)
class Validation:
    errors: list[Issue]
    warnings: list[Issue]
    notes: list[Issue]
    """Problems that Barry Cache accepts. They never fail a run, so that `--strict` is no harder to pass here."""
    evidence: list[CheckedFact]

    def to_json(self) -> Json:
        issues = {"errors": self.errors, "warnings": self.warnings, "notes": self.notes}
        listed = {name: [issue.to_json() for issue in found] for name, found in issues.items()}
        return {"ok": not self.errors, **listed, "evidence": [result.to_json() for result in self.evidence]}


def validate(tree: ContextTree, checks: CheckPolicy, stale_after_days: int = STALE_AFTER_DAYS) -> Validation:
    corpus, registry, state = read_corpus(tree), workspaces.read_registry(tree), read_state(tree)
    missing = [name for name in REQUIRED if not tree.exists(name)]
    errors = [Issue(name, "required file is missing; `leadline context init` adds it") for name in missing]
    errors += sorted(corpus.issues, key=lambda issue: (issue.file, issue.line or 0))
    errors += [*registry.issues, *workspaces.broken_references(registry, {pack.slug for pack in corpus.packs})]
    benchmarks = tasks.read_tasks(tree, errors)
    report = find_drift(tree, corpus.facts)
    warnings = [*find_stale(tree, corpus, report, stale_after_days), *_empty_patterns(tree, registry)]
    if unchecked := without_history(tree, corpus.facts):
        names = ", ".join(fact.id for fact in unchecked[:5]) + ", …" * (len(unchecked) > 5)
        said = f"this clone is shallow, so {counted(len(unchecked), 'fact')} cannot be checked for drift ({names})"
        warnings.append(Issue(CONTEXT, f"{said}; run `git fetch --unshallow`, or confirm them in a full clone"))
    evidence = check_evidence(tree, corpus.facts, checks)
    for result in evidence:
        if result.verdict == "contradicted":
            errors.append(_fact_issue(result.fact, result.contradiction))
        elif result.kind == "invalid":
            warnings.append(_fact_issue(result.fact, f"has unreadable evidence: {result.detail}"))
    notes = [*_fact_id_notes(corpus), *_uncited_paths(tree, corpus), *_cycles(registry), *_state_notes(corpus, state)]
    notes += _benchmark_notes(corpus, benchmarks)
    notes += [Issue(CONTEXT, f"drift was not fully checked: {report.problem}")] if report.problem else []
    return Validation(errors, warnings, notes, evidence)


def _fact_issue(fact: Fact, message: str) -> Issue:
    return Issue(fact.file, f"fact {fact.id} {message}", fact.line)


def find_stale(tree: ContextTree, corpus: Corpus, report: DriftReport, days: int = STALE_AFTER_DAYS) -> Iterator[Issue]:
    """Warns of packs that have no facts file, and of facts in force that have bad sources, drifted or grown old."""
    for pack in corpus.packs:
        if not tree.exists(facts_file(pack.slug)):
            yield Issue(facts_file(pack.slug), "the pack has no FACTS.jsonl")
    for fact in corpus.facts:
        if fact.retired:
            continue
        for source in fact.sources:
            if source.kind == "unknown-adr":
                yield _fact_issue(fact, f"cites {source.target}, which matches no valid ADR")
            elif source.kind == "outside":
                yield _fact_issue(fact, f"cites {source.target}, which is outside the repository")
        if drift := report.drifted.get(fact.key):
            yield from (_fact_issue(fact, f"cites a missing source file: {path}") for path in drift.missing)
            if drift.changed:
                advice = f"if it still holds, run `leadline context fact confirm --id {fact.id}`"
                changed = ", ".join(drift.changed)
                diff = "\n".join(line for path, lines in drift.diffs.items() for line in (f"--- {path}", *lines))
                issue = _fact_issue(fact, f"has drifted: {changed} changed since it was confirmed; {advice}")
                yield replace(issue, diff=diff)
        if fact.row["kind"] in ("risk", "open-question"):
            last = max(time for key in ("updated_at", "confirmed_at") if (time := parse_time(fact.row.get(key))))
            if (age := tree.now() - last).total_seconds() > days * 86400:
                yield _fact_issue(fact, f"is a stale {fact.row['kind']}, last updated {age.days} days ago")


def _empty_patterns(tree: ContextTree, registry: workspaces.Registry) -> Iterator[Issue]:
    for workspace in registry.workspaces:
        for pattern in workspace.paths:
            if not tree.exists(workspaces.fixed_prefix(pattern)):
                yield Issue(workspaces.FILE, f"workspace {workspace.slug}: the path {pattern} matches nothing")


def _fact_id_notes(corpus: Corpus) -> Iterator[Issue]:
    first = {fact.id: fact for fact in reversed(corpus.facts)}
    for fact in corpus.facts:
        if first[fact.id].route != fact.route:
            yield _fact_issue(fact, f"shares its ID with a fact in {first[fact.id].route}")
        for older in texts(fact.row.get("supersedes")):
            if older not in first:
                yield _fact_issue(fact, f"supersedes {older}, which does not exist")


def _uncited_paths(tree: ContextTree, corpus: Corpus) -> Iterator[Issue]:
    for pack in corpus.packs:
        cited = {source.ref for fact in pack.facts for source in fact.sources}
        for name in pack.idmap:
            source = resolve(name, pack.idmap, {})
            if name not in cited and source.kind == "path" and not tree.exists(source.target):
                yield Issue(f"{pack.dir}/IDMAP.md", f"{name} names {source.target}, which does not exist")


def _cycles(registry: workspaces.Registry) -> Iterator[Issue]:
    try:
        TopologicalSorter({each.slug: set(each.depends_on) - {each.slug} for each in registry.workspaces}).prepare()
    except CycleError as error:
        yield Issue(workspaces.FILE, f"workspaces depend on each other in a cycle: {' -> '.join(error.args[1])}")


def _state_notes(corpus: Corpus, state: ContextState) -> Iterator[Issue]:
    yield from state.issues
    for fact in corpus.facts:
        if not fact.retired and (failure := state.challenger_of(fact)):
            yield _fact_issue(fact, f"is challenged by the open failure {failure}")


def _benchmark_notes(corpus: Corpus, benchmarks: list[tuple[int, Json]]) -> Iterator[Issue]:
    known = {"expect_packs": {pack.slug for pack in corpus.packs}, "expect_facts": {fact.id for fact in corpus.facts}}
    for line, row in benchmarks:
        for key, names in known.items():
            if unknown := [name for name in row.get(key, []) if name not in names]:
                yield Issue(tasks.FILE, f"{key} names what does not exist: {', '.join(unknown)}", line)
