"""Accepts and rejects waiting drafts. An accepted draft becomes a fact only if its source still checks out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.kernel.context.authoring import entries
from leadline.kernel.context.authoring.confirm import rewrite_rows
from leadline.kernel.context.drafting.drafts import DraftStore, FactDraft
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.filing import title_and_summary
from leadline.kernel.context.drafting.survey import still_holds
from leadline.kernel.context.formats.facts import Fact, facts_file, sources_of
from leadline.kernel.context.formats.packs import pack_slugs, read_corpus
from leadline.kernel.context.formats.sources import resolve
from leadline.kernel.context.freshness.confirmations import save_confirmations
from leadline.kernel.context.freshness.sealing import sealed
from leadline.kernel.context.tree import ContextTree


@dataclass
class DraftDecisions:
    accepted: list[FactDraft] = field(default_factory=list)
    rejected: list[FactDraft] = field(default_factory=list)
    outdated: list[FactDraft] = field(default_factory=list)
    """Drafts that were not accepted, because their source has changed."""
    waiting: list[FactDraft] = field(default_factory=list)


def decide(tree: ContextTree, accept: Sequence[str], reject: Sequence[str]) -> DraftDecisions:
    """Each list holds IDs of drafts, packs or `all`. Where both name a draft, the closer name decides."""
    with entries.write_lock(tree):
        store, result = DraftStore.read(tree), DraftDecisions()
        known = {"all", *(name for draft in store.waiting for name in (draft.id, draft.route))}
        if unknown := [name for name in (*accept, *reject) if name not in known]:
            raise LeadlineError(
                f'No draft or pack of drafts called "{one_line(unknown[0], 60)}" is waiting; '
                "`leadline context draft` lists them."
            )
        if both := set(accept) & set(reject):
            raise LeadlineError(f"{min(both)} cannot be both accepted and rejected.")
        files: dict[str, ProjectFile] = {}
        for draft in store.waiting:
            name = next((name for name in (draft.id, draft.route, "all") if name in (*accept, *reject)), None)
            if name not in accept:
                (result.rejected if name else result.waiting).append(draft)
                continue
            if draft.path not in files:
                files[draft.path] = ProjectFile(draft.path, tree.read(draft.path) or "")
            again = still_holds(tree, draft, files[draft.path])
            (result.accepted if again else result.outdated).append(again or draft)
        _add_facts(tree, result.accepted)
        store.waiting = result.waiting
        store.settled += [draft.id for draft in (*result.accepted, *result.rejected)]
        store.write(tree)
    return result


def _add_facts(tree: ContextTree, drafts: list[FactDraft]) -> None:
    # A teammate's commit, or a run that was cut short, may have brought the same draft.
    known = read_corpus(tree).facts
    present = {fact.id for fact in known}
    new = [draft for draft in drafts if draft.id not in present]
    facts = sealed(tree, [_as_fact(tree, draft) for draft in new]) if new else []
    for route in dict.fromkeys(draft.route for draft in new):
        if route not in pack_slugs(tree):
            entries.new_feature(tree, route, *title_and_summary(route, [each for each in new if each.route == route]))
        tree.append_rows(facts_file(route), [fact.row for fact in facts if fact.route == route])
    replaced = {(draft.supersedes, draft.path) for draft in drafts}
    older = [fact for fact in known if not fact.retired and any((fact.id, path) in replaced for path in fact.paths)]
    retired = {"status": "superseded", "updated_at": stamp(tree.now())}
    rewrite_rows(tree, [replace(fact, row=fact.row | retired) for fact in older])
    if facts:
        save_confirmations(tree, facts)


def _as_fact(tree: ContextTree, draft: FactDraft) -> Fact:
    row = entries.new_row(tree, draft.to_row())
    # An update may have the words of an earlier row, and must not be taken for it.
    row |= {"confirmed_at": row["updated_at"]} if draft.supersedes else {}
    return Fact(draft.route, 0, row, sources_of(row, lambda ref: resolve(ref, {}, {})))
