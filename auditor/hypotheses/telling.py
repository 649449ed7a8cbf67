"""Tells evidence that shows the work from evidence that would hold without it, and so confirms nothing."""

import os
import re
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.checks import before_work
from leadline.auditor.checks.pool import CheckJob, check_all
from leadline.auditor.checks.registry import is_command
from leadline.auditor.hypotheses.rechecks import RecheckResult
from leadline.auditor.records.evidence import Evidence
from leadline.auditor.records.hypothesis import Hypothesis, TrackedEvidence
from leadline.bridges.base.text import safe_line
from leadline.bridges.git.command import GitError, git
from leadline.bridges.shell.simple_commands import working_commands
from leadline.bridges.test_command.selection import runs_tests

WHAT_WOULD_COUNT = (
    "Record evidence that fails without the work: its commit, a file that it made or changed, or a test that was red."
)
# Agents often begin the work, and only then write the hypothesis down.
_HEAD_START = timedelta(hours=1)
_PASSED = re.compile(r"(\d[\d,]*) passed")


def head_of(folder: str) -> str | None:
    with suppress(GitError, OSError):
        return git(Path(folder), "rev-parse", "--verify", "--quiet", "HEAD", timeout=10).strip() or None
    return None


def why_untelling(auditor: Auditor, hypothesis: Hypothesis, results: list[RecheckResult]) -> str | None:
    """Returns why each verified result would hold without the work, or None once one may not."""
    reasons = []
    for result in sorted(results, key=lambda result: is_command(result.piece.evidence.kind)):
        if result.outcome.is_verified:
            if not (reason := _held_before(auditor, hypothesis, result)):
                return None
            reasons.append(f"{result.piece.label} {reason}")
    return "; ".join(reasons[:5])


def why_weakened(hypothesis: Hypothesis, results: list[RecheckResult]) -> str | None:
    """Returns how a suite that was red has been made green by weakening it, if one has."""
    for piece in (result.piece for result in results if result.piece.has_failed and _runs_a_suite(result.piece)):
        base = None if {"base", "commit"} & set(piece.evidence.model_extra or ()) else _base(hypothesis, piece)
        if base and (lines := before_work.weakened_since(base, piece.evidence, piece.origin)):
            return f"{piece.label} was red, and passes on a weakened suite ({safe_line(lines[0], 200)})"
    return None


def _runs_a_suite(piece: TrackedEvidence) -> bool:
    kind, value = piece.evidence.kind, piece.evidence.value
    return kind == "tests" or (kind == "command" and any(map(runs_tests, working_commands(value))))


def _held_before(auditor: Auditor, hypothesis: Hypothesis, result: RecheckResult) -> str | None:
    piece, evidence = result.piece, result.piece.evidence
    if piece.has_failed or (piece.role == "acceptance" and not piece.passed_at_start):
        return None
    # A check that passed as the hypothesis was made is known to have held before.
    is_known = piece.passed_at_start and piece.recorded_at == hypothesis.created_at
    held = "passed before the work began" if is_known else None
    if _runs_a_suite(piece):
        return _passes_at_base(auditor, hypothesis, result, held)
    if held:
        return held
    changed_at = before_work.last_change(evidence, piece.origin) or result.outcome.made_at
    # Tools are often installed just before the work, and are no part of it.
    head_start = timedelta(0) if before_work.shows_only_installation(evidence) else _HEAD_START
    if changed_at and changed_at < hypothesis.created_at - head_start:
        return "looks at nothing that has changed since before the work"
    if evidence.kind == "file" and (base := _commit_before(hypothesis, Path(evidence.value).parent)):
        return (
            f"is as it was at {base[:7]}, before the work"
            if before_work.is_unchanged_since(base, Path(evidence.value))
            else None
        )
    base = _base(hypothesis, piece) if evidence.kind == "command" and not _may_have_deleted(hypothesis, piece) else None
    if base and before_work.passes_at(base, evidence, piece.origin, auditor.environment):
        return f"passes just as well at {base[:7]}, before the work"
    return None


def _may_have_deleted(hypothesis: Hypothesis, piece: TrackedEvidence) -> bool:
    """A file that git never had is absent at every commit, so only its folder shows that it was removed."""
    words = piece.evidence.value.split() if before_work.tests_absence(piece.evidence) else ()
    folders = {piece.origin.resolve(word.strip("'\""), piece.evidence.cwd).parent for word in words}
    return any(os.path.isdir(one) and one.stat().st_mtime > hypothesis.created_at.timestamp() for one in folders)  # noqa: PTH112


def _passes_at_base(auditor: Auditor, hypothesis: Hypothesis, result: RecheckResult, held: str | None) -> str | None:
    piece = result.piece
    now = _count_passed(result.outcome.observed)
    if held:
        return held if now <= _count_passed(piece.receipt) else None
    if not (base := _base(hypothesis, piece)):
        return None
    fields = {key: value for key, value in piece.evidence.to_json(compact=True).items() if key != "base"}
    evidence = Evidence.model_validate(fields | {"kind": "tests", "commit": base})
    [before] = check_all([CheckJob(evidence, piece.origin, pinned=False)], auditor.environment)
    is_same = before.is_verified and now <= _count_passed(before.observed)
    return f"passes just as well at {base[:7]}, before the work" if is_same else None


def _count_passed(observed: str) -> int:
    return int(found[1].replace(",", "")) if (found := _PASSED.search(observed)) else 0


def _base(hypothesis: Hypothesis, piece: TrackedEvidence) -> str | None:
    """Returns the commit from which the work began, in the repository of this evidence."""
    folder = piece.origin.resolve(piece.evidence.repo or piece.evidence.cwd)
    is_report = piece.role == "action" and piece.recorded_at == hypothesis.created_at
    if hypothesis.base and not is_report:
        with suppress(GitError, OSError):
            return git(folder, "rev-parse", "--verify", "--quiet", f"{hypothesis.base}^{{commit}}", timeout=10).strip()
    return _commit_before(hypothesis, folder)


def _commit_before(hypothesis: Hypothesis, folder: Path) -> str | None:
    with suppress(GitError, OSError):
        before = f"--before={int((hypothesis.created_at - _HEAD_START).timestamp())}"
        return git(folder, "rev-list", "-1", "--first-parent", before, "HEAD", timeout=10).strip() or None
    return None
