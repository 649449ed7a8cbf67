"""Tells evidence that shows the work from evidence that would hold without it, and so confirms nothing."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from leadline.auditor.auditor import Auditor
from leadline.auditor.checks.pool import CheckJob, check_all
from leadline.auditor.checks.registry import is_command
from leadline.auditor.hypotheses.rechecks import RecheckResult
from leadline.auditor.records.evidence import Evidence
from leadline.auditor.records.hypothesis import Hypothesis, TrackedEvidence
from leadline.bridges.git.command import GitError, git
from leadline.bridges.shell import program_of, programs
from leadline.bridges.shell.simple_commands import working_commands
from leadline.bridges.test_command.selection import runs_tests

WHAT_WOULD_COUNT = (
    "Record evidence that fails without the work: its commit, a file that it made or changed, or a test that was red."
)
# Agents often begin the work, and only then write the hypothesis down.
_HEAD_START = timedelta(hours=1)
_PASSED = re.compile(r"(\d[\d,]*) passed")
_READERS = programs.FILE_VIEWERS | programs.SEARCHERS | programs.PASSING_FILTERS | programs.REWRITING_FILTERS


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


def _held_before(auditor: Auditor, hypothesis: Hypothesis, result: RecheckResult) -> str | None:
    piece, evidence = result.piece, result.piece.evidence
    if piece.has_failed or (piece.role == "acceptance" and not piece.passed_at_start):
        return None
    # A check that passed as the hypothesis was made is known to have held before.
    held = (
        "passed before the work began" if piece.passed_at_start and piece.recorded_at == hypothesis.created_at else None
    )
    began = hypothesis.created_at - (timedelta(0) if held else _HEAD_START)
    if evidence.kind == "tests" or (
        evidence.kind == "command" and any(map(runs_tests, working_commands(evidence.value)))
    ):
        return _passes_at_base(auditor, hypothesis, result, held)
    if changed_at := result.outcome.made_at or _last_change(piece):
        return (
            held or f"is as it was on {auditor.environment.local(changed_at)}, before the work"
            if changed_at < began
            else None
        )
    return held


def _last_change(piece: TrackedEvidence) -> datetime | None:
    """Returns when the files last changed, if the command does nothing but read plain files."""
    paths = []
    for argv in working_commands(piece.evidence.value) if piece.evidence.kind == "command" else ():
        name = program_of(argv)
        if name in programs.TESTS and "!" not in argv and "!" not in piece.evidence.value.split():
            paths += [word for word in programs.operands(argv) if word not in ("]", "]]")]
        elif name in _READERS and "!" not in piece.evidence.value.split():
            paths += programs.input_files(argv)
        elif name not in programs.PRINTERS:
            return None
    with suppress(OSError, ValueError):
        files = [piece.origin.resolve(path, piece.evidence.cwd) for path in paths]
        # A file that was moved or copied with its times has a new ctime.
        times = [max(file.stat().st_mtime, file.stat().st_ctime) for file in files if file.is_file()]
        return datetime.fromtimestamp(max(times), UTC) if len(times) == len(files) else None
    return None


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
    is_report = piece.recorded_at == hypothesis.created_at
    if hypothesis.base and not is_report:
        with suppress(GitError, OSError):
            return git(folder, "rev-parse", "--verify", "--quiet", f"{hypothesis.base}^{{commit}}", timeout=10).strip()
    with suppress(GitError, OSError):
        before = f"--before={int((hypothesis.created_at - _HEAD_START).timestamp())}"
        return git(folder, "rev-list", "-1", "--first-parent", before, "HEAD", timeout=10).strip() or None
    return None
