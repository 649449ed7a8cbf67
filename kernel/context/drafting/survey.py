"""Reads the repository, and leaves the drafts that are new to wait for a decision."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.text import one_line
from leadline.bridges.models.base import Model
from leadline.bridges.source_code.quotes import loosely
from leadline.kernel.context.authoring.entries import write_lock
from leadline.kernel.context.drafting import by_model, filing, rules
from leadline.kernel.context.drafting.drafts import DraftStore, FactDraft
from leadline.kernel.context.drafting.files import ProjectFile, project_files
from leadline.kernel.context.drafting.grounding import checked_again, grounded
from leadline.kernel.context.drafting.proposals import Proposal
from leadline.kernel.context.drafting.updates import first_id, outgrown, updates
from leadline.kernel.context.formats.packs import Corpus, read_corpus
from leadline.kernel.context.freshness.confirmations import fingerprint
from leadline.kernel.context.setup.init import package_manager
from leadline.kernel.context.tree import ContextTree

DEFAULT_LIMIT = 100
MODEL_FILES = 20


@dataclass
class DraftRun:
    waiting: list[FactDraft] = field(default_factory=list)
    files: int = 0
    more: bool = False
    """Whether a higher limit would give more drafts."""
    unfounded: int = 0
    """The number of the model's facts that their source did not bear out."""
    skipped: list[tuple[str, str]] = field(default_factory=list)


def survey(
    tree: ContextTree,
    within: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
    model: Model | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> DraftRun:
    """`limit` counts the rules' best drafts before the settled ones are left out, so a second run adds none."""
    result, corpus, earlier = DraftRun(), read_corpus(tree), DraftStore.read(tree)
    files = {file.path: file for file in project_files(tree, within, result.skipped)}
    proposals = rules.best_first(_proposals(tree, list(files.values()), result, progress))
    found = list(islice(filter(None, (grounded(*each) for each in proposals)), limit + 1))
    result.files, result.more, found = len(files), len(found) > limit, found[:limit]
    asked: list[str] = []
    if model:
        weights = Counter(file.path for file, _ in proposals)
        chosen = [file for file in files.values() if file.role != "manifest" and file.text.strip()]
        chosen.sort(key=lambda file: (file.role != "code" and "/" in file.path, -weights[file.path], -len(file.text)))
        unread = [file for file in chosen[:MODEL_FILES] if fingerprint(tree, file.path) not in earlier.read_by_model]
        for done, file in enumerate(unread):
            progress(done, len(unread))
            known = [fact.text for fact in corpus.facts if file.path in fact.paths]
            try:
                drafts, unfounded = by_model.ask(model, file, known + [d.text for d in found if d.path == file.path])
            except LeadlineError as error:
                result.skipped.append((file.path, one_line(str(error), 300)))
                if isinstance(error, by_model.ModelUnavailableError):
                    break
                continue
            found, result.unfounded = found + drafts, result.unfounded + unfounded
            asked.append(fingerprint(tree, file.path) or "")
    stale = outgrown(tree, corpus.facts, files)
    updated = updates(stale, proposals, {first_id(fact.id) for fact in corpus.facts})
    with write_lock(tree):
        store = DraftStore.read(tree)
        kept = [again for draft in store.waiting if (again := still_holds(tree, draft, files.get(draft.path)))]
        # The fact that a waiting update was for may have been corrected by hand since.
        due = {"", *(fact.id for fact in stale)}
        kept = [draft for draft in kept if draft.supersedes in due or draft.path not in files]
        new = _unknown([*kept, *updated, *filing.filed(found, corpus)], corpus, set(store.settled))
        store.waiting, store.read_by_model = sorted(new, key=_order), [*store.read_by_model, *asked]
        store.write(tree)
    result.waiting = store.waiting
    return result


def _proposals(
    tree: ContextTree, files: list[ProjectFile], result: DraftRun, progress: Callable[[int, int], None]
) -> list[tuple[ProjectFile, Proposal]]:
    try:
        manager = package_manager(tree, tree.read("package.json") or "{}")["name"]
    except LeadlineError:
        manager = "npm"
    found = []
    for done, file in enumerate(files):
        progress(done, len(files))
        try:
            found += [(file, proposal) for proposal in rules.propose(file, manager)]
        except LeadlineError as error:
            result.skipped.append((file.path, one_line(str(error), 300)))
    return found


def still_holds(tree: ContextTree, draft: FactDraft, file: ProjectFile | None = None) -> FactDraft | None:
    try:
        return checked_again(file or ProjectFile(draft.path, tree.read(draft.path) or ""), draft)
    except LeadlineError:
        return None


def _unknown(drafts: list[FactDraft], corpus: Corpus, settled: set[str]) -> list[FactDraft]:
    """Leaves out what is settled, and what a fact or an earlier draft has the ID, words or grounds of."""
    seen: set[object] = {*settled, *(fact.id for fact in corpus.facts), *(loosely(f.text) for f in corpus.facts)}
    seen |= {
        first_id(name) for name in (*settled, *(f.id for f in corpus.facts), *(d.id for d in drafts if d.supersedes))
    }
    quoted = {(path, loosely(quote)) for fact in corpus.facts for path in fact.paths for quote in fact.quotes_in(path)}
    by_hand = {(p, loosely(q)) for f in corpus.facts if "places" not in f.row for p in f.paths for q in f.quotes_in(p)}
    new = []
    for draft in drafts:
        names, grounds = {draft.id, loosely(draft.text)}, (draft.path, loosely(draft.quote))
        if draft.supersedes:
            new += [draft] if draft.id not in seen else []
        # Two rules' drafts may share a quote, as two functions may have the same default.
        elif seen.isdisjoint(names) and grounds not in (quoted if draft.by == "model" else by_hand):
            new.append(draft)
        seen |= names
        quoted.add(grounds)
    return new


def _order(draft: FactDraft) -> tuple[bool, str, str]:
    return draft.route != "project", draft.route, draft.path
