"""Decides which workspace a task belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leadline.bridges.base.files import Json
from leadline.bridges.base.terms import terms
from leadline.kernel.context.formats.rows import ChoiceError
from leadline.kernel.context.formats.workspaces import FILE, Registry, Workspace, covers
from leadline.kernel.context.retrieval import vocabulary
from leadline.kernel.context.retrieval.query import MAX_CHARACTERS

SELECTED_BOOST, DEPENDENCY_BOOST = 100, 50
_NEXT_STEP = "Ask which workspace is meant, or run again with --workspace SLUG."


@dataclass
class WorkspaceDecision:
    status: str
    source: str = "none"
    evidence: list[str] = field(default_factory=list)
    workspace: Workspace | None = None
    candidates: list[str] = field(default_factory=list)
    required_action: str | None = None
    boosts: dict[str, int] = field(default_factory=dict)
    """The points that are added to each route's score."""

    def to_json(self) -> Json:
        document: Json = {"status": self.status, "source": self.source, "evidence": self.evidence}
        if self.workspace:
            document |= {"workspace": self.workspace.slug, "dependencies": self.workspace.depends_on}
        optional = {"candidates": self.candidates, "required_action": self.required_action}
        return document | {key: value for key, value in optional.items() if value}


def decide(registry: Registry, task: str, workspace: str | None, paths: Sequence[str]) -> WorkspaceDecision:
    if not registry.enabled:
        return WorkspaceDecision("disabled")
    by_slug = {each.slug: each for each in registry.workspaces}
    if workspace:
        if workspace not in by_slug:
            raise ChoiceError(f'There is no workspace "{workspace}" in {FILE}; use {", ".join(by_slug)}.', [*by_slug])
        source, found = "explicit", {workspace: [f"--workspace {workspace}"]}
    elif found := _by_path(registry, paths):
        source = "path"
    else:
        source, found = "task", _by_words(registry, task)
    if not found:
        return WorkspaceDecision("none", required_action=_NEXT_STEP if registry.mode == "require" else None)
    slugs = sorted(found)
    if len(slugs) > 1 and (source, registry.mode) != ("task", "hint"):
        evidence = [found[slug][0] for slug in slugs]
        return WorkspaceDecision("ambiguous", source, evidence, candidates=slugs, required_action=_NEXT_STEP)
    chosen = by_slug[slugs[0]]
    needed = [route for slug in chosen.depends_on if slug in by_slug for route in by_slug[slug].routes]
    boosts = dict.fromkeys(needed, DEPENDENCY_BOOST) | dict.fromkeys(chosen.routes, SELECTED_BOOST)
    return WorkspaceDecision("selected", source, found[chosen.slug][:3], chosen, boosts=boosts)


def _by_path(registry: Registry, paths: Sequence[str]) -> dict[str, list[str]]:
    found = {
        each.slug: [f"{path} matches {pattern}" for path in paths for pattern in each.paths if covers(pattern, path)]
        for each in registry.workspaces
    }
    return {slug: evidence for slug, evidence in found.items() if evidence}


def _by_words(registry: Registry, task: str) -> dict[str, list[str]]:
    """Returns the workspaces that share the most terms with the task."""
    asked = [term for term in dict.fromkeys(terms(task[:MAX_CHARACTERS])) if term not in vocabulary.filler()]
    folders = [set(terms(" ".join(each.paths))) for each in registry.workspaces]
    # A folder that holds them all, such as `packages`, would make every task that says it ambiguous.
    common = set.intersection(*folders) if len(folders) > 1 else set()
    found = {}
    for each, own in zip(registry.workspaces, folders, strict=True):
        names = set(terms(" ".join((each.slug, each.title, *each.aliases, *each.routes)))) | (own - common)
        shared = [term for term in asked if any(_overlaps(term, name) for name in names)]
        found[each.slug] = [f"the task's {term} matches {each.slug}" for term in shared]
    most = max(map(len, found.values()))
    return {slug: evidence for slug, evidence in found.items() if evidence and len(evidence) == most}


def _overlaps(one: str, other: str) -> bool:
    """Tells whether one word starts or ends the other. `web` and `webapp` overlap; `api` and `rapid` do not."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 3 and long.startswith(short)) or (len(short) >= 4 and long.endswith(short))
