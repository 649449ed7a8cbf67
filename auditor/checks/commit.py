"""Checks `commit` evidence: a real commit that is part of the history and changes something."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from leadline.auditor.checks.base import Check, CheckBatch
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, contradicted, unverified, verified
from leadline.bridges.base.config_section import Texts
from leadline.bridges.base.expectation import Presence, presence
from leadline.bridges.git.command import GitError, NoRepositoryError
from leadline.bridges.git.remote import Remote, local_path
from leadline.bridges.git.repository import Commit, Repository, is_hash

# Fewer digits can be guessed in a large repository.
_SHORTEST_HASH = 6
_WORTH_PRELOADING = 8
_HASH_IN_TEXT = re.compile(r"(?:commit:?\s+|https?://\S+/commits?/)?([0-9a-f]{7,64})(?:[\s:].*|[./]?)", re.I | re.S)
_EMPTY_TREES = (
    "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
)


class CommitEvidence(Evidence):
    branch: str | None = None
    pushed: bool = False
    touches: Texts = Field(default_factory=list, max_length=200)


def open_repository(folder: Path, origin: Origin, batch: CheckBatch) -> Repository:
    """Opens the folder's repository. Raises GitError if there is none, or if this agent may not read it."""
    return batch.once(("readable", folder, origin.workspace), lambda: _open_if_readable(folder, origin, batch))


def _open_if_readable(folder: Path, origin: Origin, batch: CheckBatch) -> Repository:
    repository = batch.shared(("repository", folder), lambda: Repository(folder))
    private, workspace = batch.environment.private, Path(origin.workspace)
    if private.hides(folder, workspace):
        raise GitError(f"{folder} is private, so Leadline does not look there")
    if not folder.is_dir():
        raise NoRepositoryError(f"there is no folder {folder}")
    if private.hides(repository.git_dir, workspace):
        raise GitError(f"the repository of {folder} is private, so Leadline does not look there")
    return repository


def pin(evidence: CommitEvidence, origin: Origin, batch: CheckBatch) -> CommitEvidence:
    folder = origin.resolve(evidence.repo, evidence.cwd)
    name = evidence.value.strip("`'\" ")
    if spelled := _HASH_IN_TEXT.fullmatch(name):
        name = spelled[1]
    if is_hash(name.lower()) or name.lower() == "head":
        name = name.lower().replace("head", "HEAD")
    try:
        if not (is_hash(name) and len(name) < _SHORTEST_HASH):
            name = open_repository(folder, origin, batch).resolve(name) or name
    except GitError:
        pass  # The check itself will say what is wrong.
    return evidence.model_copy(update={"value": name, "repo": str(folder), "cwd": None})


def run(evidence: CommitEvidence, origin: Origin, batch: CheckBatch) -> Outcome:
    try:
        repository = open_repository(origin.resolve(evidence.repo), origin, batch)
        found = _find(evidence.value, repository, origin)
        return found if isinstance(found, Outcome) else _judge(found, evidence, repository, origin, batch)
    except NoRepositoryError as error:
        return unverified(f'{error}; send "repo" with the path of the repository')
    except GitError as error:
        return unverified(str(error))


def _find(name: str, repository: Repository, origin: Origin) -> Commit | Outcome:
    if commit := repository.commit(name) if len(name) >= 40 else None:
        return commit
    matches = repository.commits_starting(name) if is_hash(name) else []
    if len(matches) > 1 or (is_hash(name) and len(name) < _SHORTEST_HASH):
        return unverified(f"{name} is too short to name one commit; send the full hash")
    if matches and (commit := repository.commit(matches[0])):
        return commit
    if repository.is_shallow:
        return unverified(f"{name[:12]} is not in this shallow clone, which lacks older history")
    if origin.files_elsewhere:
        return unverified(f"{name[:12]} is not in the copy of the repository that Leadline can see")
    observed = "no such commit"
    if is_hash(name) and len(name) > 7 and (similar := repository.commits_starting(name[:7])):
        observed += f"; only its first digits match {similar[0]}"
    expected = f"commit {name[:12] if is_hash(name) else name} in {repository.folder}"
    return contradicted(expected, observed, Reason.NO_SUCH_COMMIT)


def _judge(
    commit: Commit, evidence: CommitEvidence, repository: Repository, origin: Origin, batch: CheckBatch
) -> Outcome:
    short = commit.hash[:7]
    if not repository.is_reachable(commit.hash):
        return contradicted(f"{short} in the history", "it is on no branch, tag or worktree")
    problem = _placement_problem(commit, evidence, repository, origin, batch)
    if problem := problem or _content_problem(commit, evidence, repository, origin):
        return problem
    facts = [f"on {evidence.branch}" if evidence.branch else "in the history"]
    facts += ["pushed"] if evidence.pushed else []
    facts += [f"touches {', '.join(evidence.touches)}"] if evidence.touches else []
    subject = commit.message.strip().partition("\n")[0][:80]
    return verified(f'{short} "{subject}" is {", ".join(facts)}', identity=commit.hash, made_at=commit.committed_at)


def _content_problem(
    commit: Commit, evidence: CommitEvidence, repository: Repository, origin: Origin
) -> Outcome | None:
    short = commit.hash[:7]
    parent = repository.commit(commit.parents[0]) if commit.parents else None
    if commit.parents and not parent:
        return unverified(f"{short} exists, but this shallow clone lacks its parent, so its changes are unknown")
    if commit.tree == parent.tree if parent else commit.tree in _EMPTY_TREES:
        return contradicted(f"{short} to change something", "an empty commit", Reason.EMPTY_COMMIT)
    if evidence.touches:
        changed = repository.changed_paths(commit)
        if untouched := [path for path in evidence.touches if not _touched(path, changed, repository, origin)]:
            more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
            observed = f"it changes {', '.join(changed[:3])}{more}"
            return contradicted(f"{short} to touch {', '.join(untouched)}", observed)
    if evidence.expect and presence(evidence.expect.casefold(), commit.message.casefold()) is not Presence.WHOLE:
        return unverified(f'{short} exists, but its message lacks "{evidence.expect}"; use "touches" to name files')
    return None


def _touched(path: str, changed: list[str], repository: Repository, origin: Origin) -> bool:
    """Matches a file, folder or pattern: absolute, or relative to the repository's top or the evidence's folder."""
    path = path.strip().replace("\\", "/")
    path = str(origin.resolve(path)) if path.startswith("~/") else posixpath.expanduser(path)
    if posixpath.isabs(path):
        path = posixpath.relpath(posixpath.realpath(path), repository.folder.resolve())
    spellings = {posixpath.normpath(path), posixpath.normpath(repository.prefix + path)}
    return any(name == s or name.startswith(f"{s}/") or fnmatchcase(name, s) for s in spellings for name in changed)


def _placement_problem(
    commit: Commit, evidence: CommitEvidence, repository: Repository, origin: Origin, batch: CheckBatch
) -> Outcome | None:
    branch = evidence.branch and re.sub(r"^refs/(heads|remotes)/", "", evidence.branch.strip())
    if evidence.pushed:
        return _push_problem(commit, branch, repository, origin, batch)
    if not branch:
        return None
    pattern = re.compile(rf"refs/(?:heads/|remotes/(?:[^/]+/)?){re.escape(branch)}")
    tips = [tip for name, tip in repository.refs.items() if pattern.fullmatch(name)]
    if tips and repository.leads_to(commit.hash, tips):
        return None
    if repository.is_shallow and not tips:
        return unverified(f"this shallow clone does not have the branch {branch}")
    return contradicted(f"{commit.hash[:7]} on {branch}", "it is not on that branch" if tips else "no such branch")


def _push_problem(
    commit: Commit, branch: str | None, repository: Repository, origin: Origin, batch: CheckBatch
) -> Outcome | None:
    remotes = repository.remotes
    named, _, rest = (branch or "").partition("/")
    if named in remotes and rest:
        remotes, branch = {named: remotes[named]}, rest
    asked, doubt = [], None
    for name, address in ((name, address) for name, addresses in remotes.items() for address in addresses):
        try:
            if _is_elsewhere(address, repository, origin, batch):
                if _remote(address, repository, batch).holds(commit.hash, branch):
                    return None
                asked.append(name)
        except GitError as error:
            doubt = unverified(f"could not ask the remote {name}: {error}")
    expected = f"{commit.hash[:7]} pushed" + (f" to {branch}" if branch else "")
    observed = f"{' and '.join(dict.fromkeys(asked))} does not have it" if asked else "the repository has no remote"
    return doubt or contradicted(expected, observed + (" on that branch" if asked and branch else ""))


def _is_elsewhere(address: str, repository: Repository, origin: Origin, batch: CheckBatch) -> bool:
    """Returns whether the remote is another repository, since one can be set up as its own remote."""
    folder = local_path(address, repository)
    if folder is None:
        return True
    if not folder.exists():
        folder = folder.with_name(f"{folder.name}.git")
    return open_repository(folder, origin, batch).git_dir != repository.git_dir


def _remote(address: str, repository: Repository, batch: CheckBatch) -> Remote:
    allow_private = batch.environment.urls.allow_private
    key = ("remote", repository.folder, address)
    return batch.shared(key, lambda: Remote(repository, address, allow_private=allow_private))


def prepare(items: list[tuple[Evidence, Origin]], batch: CheckBatch) -> None:
    wanted = defaultdict(list)
    for evidence, origin in items:
        wanted[evidence.repo, origin].append(evidence.value)
    for (folder, origin), names in wanted.items():
        if len(names) >= _WORTH_PRELOADING:
            with suppress(GitError):
                open_repository(origin.resolve(folder), origin, batch).preload(names)


CHECK = Check(CommitEvidence, pin, run, prepare)
