"""Pairs new drafts with the drafted facts that the code has outgrown, so that accepting one replaces the other."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leadline.bridges.source_code.quotes import loosely
from leadline.kernel.context.drafting.drafts import FactDraft, draft_id
from leadline.kernel.context.drafting.files import ProjectFile
from leadline.kernel.context.drafting.grounding import grounded
from leadline.kernel.context.drafting.proposals import Proposal
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.freshness.drift import find_drift
from leadline.kernel.context.tree import ContextTree

_DRAFTED = re.compile(r"([A-Z]+-[0-9a-f]{8})(?:-[0-9a-f]{4})?")


def first_id(name: str) -> str:
    """Returns the ID of a draft without the ending that an update has."""
    return found[1] if (found := _DRAFTED.fullmatch(name)) else name


def outgrown(tree: ContextTree, facts: Sequence[Fact], files: Mapping[str, ProjectFile]) -> list[Fact]:
    """Returns the drafted facts about these files that have drifted or lost their quote."""
    drafted = [f for f in facts if not f.retired and _DRAFTED.fullmatch(f.id) and f.paths and f.paths[0] in files]
    drifted = find_drift(tree, drafted).drifted
    return [fact for fact in drafted if fact.key in drifted or _lost_quote(fact, files[fact.paths[0]])]


def updates(
    stale: Sequence[Fact], proposals: Sequence[tuple[ProjectFile, Proposal]], taken: set[str]
) -> list[FactDraft]:
    """Drafts again each fact about which the rules now say something else. `taken` holds the facts' first IDs."""
    by_id = {draft_id(each.rule, file.path, each.about): (file, each) for file, each in proposals}
    found = []
    for fact in stale:
        name = first_id(fact.id)
        if name not in by_id:
            alike = [other for other, pair in by_id.items() if other not in taken and _is_alike(fact, *pair)]
            name = alike[0] if len(alike) == 1 else ""
        if not name or not (draft := grounded(*by_id[name])):
            continue
        # The same words again would only clear the drift unread.
        if loosely(draft.text) != loosely(fact.text) or _lost_quote(fact, by_id[name][0]):
            ending = hashlib.sha256(ascii((fact.id, loosely(draft.text))).encode()).hexdigest()[:4]
            found.append(replace(draft, id=f"{name}-{ending}", route=fact.route, supersedes=fact.id))
    return found


def _lost_quote(fact: Fact, file: ProjectFile) -> bool:
    return not all(map(file.quotable.find, fact.quotes_in(file.path)))


def _is_alike(fact: Fact, file: ProjectFile, proposal: Proposal) -> bool:
    """Knows a fact again whose ID held what changed, as an error's holds its condition."""
    is_same_source = fact.id.startswith(f"{proposal.rule}-") and fact.row["subject"] == proposal.sentence[0]
    return is_same_source and loosely(proposal.quote) in map(loosely, fact.quotes_in(file.path))
