"""Keeps the checks that failed a review, and offers them to later related runs in the same repository."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from leadline.auditor.checks.registry import is_command
from leadline.auditor.records.evidence import Evidence
from leadline.bridges.base.secrets import mask_all
from leadline.bridges.git.command import GitError
from leadline.bridges.git.repository import Repository
from leadline.kernel.acceptance.criteria import relocate
from leadline.kernel.experience.records import LearnedCheck
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.likeness import is_same, topic
from leadline.kernel.experience.store.quotes import masked_line
from leadline.kernel.experience.store.store import ExperienceStore, StoreChange
from leadline.kernel.state.checks import RunCheck
from leadline.kernel.state.records import Run
from leadline.kernel.workspace.instructions import folders_down_to

MOST_KEPT, MOST_IN_A_RUN = 200, 5
_MOST_FILES, _MOST_GOALS, _SHARED_WORDS, _SHARED_PART = 50, 5, 2, 0.3


def repository_of(run: Run) -> str:
    """Returns the top of the main checkout, so that all of a repository's worktrees share their checks."""
    top = folders_down_to(Path(run.source))[0]
    with contextlib.suppress(GitError):
        if (top / ".git").is_file() and (shared := Repository(top).git_dir).name == ".git":
            return str(shared.parent)
    return str(top)


def from_run(run: Run, repository: str, episode: Episode) -> list[LearnedCheck]:
    """Returns the run's checks that caught something. An address or a commit belongs to one moment, so none is kept."""
    found = []
    for check in run.checks:
        evidence = relocate(check.evidence, _top(run), ".").to_json(compact=True)
        lasts = check.evidence.kind == "file" or (is_command(check.evidence.kind) and "commit" not in evidence)
        is_telling = check.caught or (check.is_owed and check.holds)
        # The store masks secrets for good, and the check would then be another.
        if is_telling and check.by != "project" and lasts and mask_all(evidence) == evidence:
            learned = LearnedCheck(at=episode.at, episodes=[episode.id], repository=repository, evidence=evidence)
            learned.goals, learned.paths = [masked_line(run.goal, 500)], _paths(run)[:_MOST_FILES]
            learned.was_met = check.holds
            found.append(learned)
    return found


def store_checks(change: StoreChange, checks: Sequence[LearnedCheck]) -> None:
    for new in checks:
        same = (known for known in change[LearnedCheck] if known.repository == new.repository)
        if known := next((known for known in same if known.evidence == new.evidence), None):
            known.goals = list(dict.fromkeys([*new.goals, *known.goals]))[:_MOST_GOALS]
            known.paths = list(dict.fromkeys([*new.paths, *known.paths]))[:_MOST_FILES]
            known.at, known.times, known.was_met = new.at, known.times + 1, new.was_met
            known.cite(new.episodes[0])
        change.put(known or new, "Keep the check")
    for oldest in sorted(change[LearnedCheck], key=lambda check: check.at)[:-MOST_KEPT] if checks else ():
        change[LearnedCheck].remove(oldest.id)


def for_run(store: ExperienceStore, run: Run, repository: str) -> list[RunCheck]:
    """Returns the newest checks whose goal is like this run's, or whose run changed files where this one has."""
    folders = {Path(path).parent if "/" in path else path for path in _paths(run)}
    found = []
    for learned in sorted(store.all(LearnedCheck), key=lambda check: check.at, reverse=True):
        is_near = any((Path(path).parent if "/" in path else path) in folders for path in learned.paths)
        if learned.repository == repository and (is_near or any(_are_related(run.goal, g) for g in learned.goals)):
            evidence = Evidence.model_validate(learned.evidence)
            is_owed = not learned.was_met and is_same(learned.goals[0], masked_line(run.goal, 500))
            placed = _placed(evidence, Path(_top(run)))
            found.append(RunCheck(evidence=placed, by="experience", learned_as=learned.id, is_owed=is_owed))
    return found[:MOST_IN_A_RUN]


def _are_related(goal: str, other: str) -> bool:
    ours, theirs = topic(goal), topic(other)
    fewest = min(len(ours), len(theirs))
    needed = max(1, min(_SHARED_WORDS, _SHARED_PART * fewest))
    return is_same(goal, other) or len(ours & theirs) >= needed


def _top(run: Run) -> str:
    """Returns the top of the repository, or of the worktree that stands for it."""
    return str(folders_down_to(Path(run.workspace))[0])


def _paths(run: Run) -> list[str]:
    return [str((run.root / file.path).relative_to(_top(run))) for file in run.changed]


def _placed(evidence: Evidence, top: Path) -> Evidence:
    places = {"cwd": evidence.cwd, "repo": evidence.repo, "value": evidence.value if evidence.kind == "file" else None}
    return evidence.model_copy(update={key: str(top / path) for key, path in places.items() if path})
