"""Checks `tests` evidence: a suite passes, at a commit if one is named, and is no weaker than at a base."""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from pydantic import Field

from leadline.auditor.checks.base import Check, CheckBatch, Environment
from leadline.auditor.checks.clean_copy import execute_at
from leadline.auditor.checks.commit import open_repository
from leadline.auditor.checks.execution import DEFAULT_TIMEOUT_SECONDS, Execution, execute, pin_folders, sandbox_for
from leadline.auditor.checks.suite_run import SuiteRun, judge, report_files
from leadline.auditor.records.evidence import Evidence, Origin, Outcome, Reason, Verdict, contradicted, unverified
from leadline.bridges.base.document import Document, Moment
from leadline.bridges.base.files import write_json
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.command import GitError
from leadline.bridges.git.repository import Repository, is_hash
from leadline.bridges.git.trees import CommitTree, Tree, WorkingTree, top_of
from leadline.bridges.sandbox import Sandbox
from leadline.bridges.shell import UnreadableError
from leadline.bridges.shell.parser import parse
from leadline.bridges.test_command.runners import SOURCE_SUFFIXES
from leadline.bridges.test_source.comparison import weakenings

MAX_CACHED_RUNS = 500
_RULES = 2  # Raised when a fix makes earlier results unsafe to reuse.
# Dependencies are not part of a commit, so no result holds for ever.
_GREEN_FOR, _RED_FOR = timedelta(days=30), timedelta(hours=1)
_MOST_LINES = 50
_LINE_WIDTH = 240


class CachedRun(Document):
    outcome: Outcome
    at: Moment
    lacked_dependency: bool = False

    def is_fresh(self, now: datetime) -> bool:
        if self.outcome.verdict is Verdict.UNVERIFIED or self.lacked_dependency:
            return False
        return timedelta(0) <= now - self.at < (_GREEN_FOR if self.outcome.is_verified else _RED_FOR)


class RunCache:
    """Caches the result of a test run at a commit. A file that is lost or unreadable only costs a run."""

    def __init__(self, environment: Environment, *key: object) -> None:
        name = hashlib.sha256(json.dumps([_RULES, *key], default=str).encode()).hexdigest()[:32]
        self._file: Path = environment.cache_dir / "tests-v1" / f"{name}.json"

    def read(self) -> CachedRun | None:
        try:
            return CachedRun.model_validate_json(self._file.read_bytes())
        except (OSError, ValueError):
            return None

    def write(self, entry: CachedRun) -> None:
        with contextlib.suppress(OSError):
            write_json(self._file, entry.to_json())
            files = sorted(self._file.parent.glob("*.json"), key=lambda file: file.stat().st_mtime_ns)
            for file in files[:-MAX_CACHED_RUNS]:
                file.unlink(missing_ok=True)


class SuiteEvidence(Evidence):
    commit: str | None = Field(None, max_length=250)
    base: str | None = Field(None, max_length=250)
    min_passed: int | None = Field(None, ge=0)


def _pin(evidence: SuiteEvidence, origin: Origin, batch: CheckBatch) -> SuiteEvidence:
    pinned = evidence.model_copy(update=pin_folders(evidence, origin))
    for field in ("commit", "base"):
        name = (getattr(pinned, field) or "").strip("`'\" ") or None
        with contextlib.suppress(GitError):  # The check itself will say what is wrong.
            name = name and (_repository(pinned, origin, batch).resolve(name) or name)
        setattr(pinned, field, name)
    return pinned


def _repository(evidence: SuiteEvidence, origin: Origin, batch: CheckBatch) -> Repository:
    repository = open_repository(origin.resolve(evidence.repo or evidence.cwd), origin, batch)
    if batch.environment.private.hides(top := top_of(repository), Path(origin.workspace)):
        raise GitError(f"{top} is private, so Leadline does not look there")
    return repository


def _run(evidence: SuiteEvidence, origin: Origin, batch: CheckBatch) -> Outcome:
    if isinstance(sandbox := sandbox_for(evidence.value, origin, batch.environment), Outcome):
        return sandbox
    try:
        parse(evidence.value)  # What cannot be read cannot be judged, so it is not run either.
        if evidence.commit:
            outcome = _at_commit(evidence.commit, evidence, sandbox, origin, batch)
        else:
            outcome = _in_working_tree(evidence, origin, batch)
        return _compare_with_base(outcome, evidence.base, evidence, origin, batch) if evidence.base else outcome
    except UnreadableError as error:
        return unverified(f"cannot tell what the command would prove, as {error}; give a simpler one")
    except (GitError, OSError) as error:
        return unverified(f"could not read the repository: {error}")


def _attempt(start: Callable[[], Execution | Outcome], evidence: SuiteEvidence) -> SuiteRun:
    """Runs the suite, and runs it again if it failed and both runs fit in the time allowed."""
    began = time.monotonic()
    first = judge(start(), evidence.value, evidence.expect, evidence.min_passed)
    has_time = 2 * (time.monotonic() - began) <= (evidence.timeout_seconds or DEFAULT_TIMEOUT_SECONDS)
    if not (first.may_be_chance and has_time):
        return first
    second = judge(start(), evidence.value, evidence.expect, evidence.min_passed).outcome
    if not second.is_verified:
        return first
    outcome = unverified(f"flaky: first {first.outcome.observed}, then {second.observed} with nothing changed")
    outcome.flaky = True
    return SuiteRun(outcome)


def _in_working_tree(evidence: SuiteEvidence, origin: Origin, batch: CheckBatch) -> Outcome:
    command, cwd = evidence.value, origin.resolve(evidence.cwd)
    reports, timeout = report_files(command, cwd), evidence.timeout_seconds
    start = partial(execute, command, cwd, origin, batch.environment, timeout=timeout, collect=reports)
    outcome = _attempt(start, evidence).outcome
    if outcome.is_verified:
        with contextlib.suppress(GitError):  # Without a repository, the evidence itself is compared.
            files = WorkingTree(_repository(evidence, origin, batch), SOURCE_SUFFIXES).files
            outcome.identity = _identity(evidence.key(), sorted(entry for entry in files.items() if entry[1]))
    return outcome


def _at_commit(name: str, evidence: SuiteEvidence, sandbox: Sandbox, origin: Origin, batch: CheckBatch) -> Outcome:
    repository, environment = _repository(evidence, origin, batch), batch.environment
    if not (commit := repository.commit(repository.resolve(name) or "")):
        if repository.is_shallow or (is_hash(name) and repository.commits_starting(name)):
            return unverified(f"{name[:12]} names no single commit in this clone; send the full hash")
        return contradicted(f"commit {name[:40]} in {repository.folder}", "no such commit", Reason.NO_SUCH_COMMIT)
    asked = (evidence.value, evidence.cwd, evidence.expect, evidence.min_passed)
    cache = RunCache(environment, repository.git_dir, commit.hash, *asked)
    earlier = cache.read()
    if earlier and earlier.is_fresh(environment.clock()):
        return earlier.outcome
    reports = report_files(evidence.value, origin.resolve(evidence.cwd))
    start = partial(execute_at, commit.hash, repository, evidence, sandbox, origin, environment, reports)
    run = _attempt(start, evidence)
    outcome = run.outcome
    if outcome.verdict is Verdict.UNVERIFIED and not outcome.flaky:
        return outcome
    outcome.observed += f" at {commit.hash[:7]}" if not outcome.flaky else ""
    if earlier and outcome.verdict is not Verdict.UNVERIFIED:
        _note_change(outcome, earlier)
    if outcome.is_verified:
        outcome.identity, outcome.made_at = _identity(commit.tree, *asked), commit.committed_at
    cache.write(CachedRun(outcome=outcome, at=environment.clock(), lacked_dependency=run.lacked_dependency))
    return outcome


def _note_change(outcome: Outcome, earlier: CachedRun) -> None:
    is_green = outcome.is_verified
    if earlier.lacked_dependency:
        outcome.observed += "; an earlier run failed for want of a dependency" if is_green else ""
    elif earlier.outcome.flaky or earlier.outcome.verdict is not outcome.verdict:
        outcome.flaky = True
        outcome.observed += f"; flaky: the same commit has also {'failed' if is_green else 'passed'}"


def _compare_with_base(
    outcome: Outcome, name: str, evidence: SuiteEvidence, origin: Origin, batch: CheckBatch
) -> Outcome:
    repository = _repository(evidence, origin, batch)
    base, commit = repository.resolve(name), evidence.commit and repository.resolve(evidence.commit)
    if not base or (evidence.commit and not commit):
        if not outcome.is_verified:
            return outcome
        return unverified(f"{outcome.observed}, but the base {name[:40]} is not a commit here, so nothing was compared")
    head: Tree = CommitTree(repository, commit) if commit else WorkingTree(repository, SOURCE_SUFFIXES)
    lines = weakenings(CommitTree(repository, base), head, evidence.value)
    outcome.weakened = [safe_line(line, _LINE_WIDTH) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        outcome.weakened.append(f"and {len(lines) - _MOST_LINES:,} more")
    if lines:
        more = f", and {len(lines) - 1:,} more" if len(lines) > 1 else ""
        outcome.observed += f"; the suite was weakened since {base[:7]}: {outcome.weakened[0]}{more}"
    return outcome


def _identity(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]


CHECK = Check(SuiteEvidence, _pin, _run)
