"""Reads and writes the local records that pass work from one turn to the next: handoffs and reported failures."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from leadline.bridges.base.clock import stamp
from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json, compact_json
from leadline.bridges.base.secrets import mask_all
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.rows import MAX_ROW_CHARACTERS, Issue, is_text, one_of, rows_in, texts
from leadline.kernel.context.tree import STATE, ContextTree, relative_to

HANDOFFS = f"{STATE}/handoffs/handoffs.jsonl"
FAILURES = f"{STATE}/failures/failures.jsonl"
FAILURE_PATTERNS = f"{STATE}/failures/failure_patterns.jsonl"
STRATEGIES = f"{STATE}/strategies/strategies.jsonl"
HANDOFF_STATUSES = ("success", "partial", "blocked", "failed")
FAILURE_STATUSES = ("open", "fixed", "wontfix")


@dataclass(frozen=True)
class ContextState:
    handoffs: list[Json]
    failures: list[Json]
    issues: list[Issue]

    @cached_property
    def open_failures(self) -> list[Json]:
        """Lists open failures, newest first. A successful handoff or a closed failure closes those in its `fixes`."""
        closers = [row for row in self.handoffs if row.get("status") == "success" and row.get("fixes")]
        closers += [row for row in self.failures if row.get("status") in ("fixed", "wontfix")]
        closed = {name for row in closers if row["id"] not in self._disputed for name in texts(row.get("fixes"))}
        latest = {row["id"]: row for row in self.failures}
        return [row for row in reversed(latest.values()) if row.get("status") == "open" and row["id"] not in closed]

    @cached_property
    def _disputed(self) -> set[str]:
        """Returns the IDs of fixes that were reported as failing. These close nothing until that report is fixed."""
        answered = {name for row in (*self.handoffs, *self.failures) for name in texts(row.get("fixes"))}
        unanswered = [row for row in self.failures if row.get("status") == "open" and row["id"] not in answered]
        return {name for row in unanswered for name in texts(row.get("challenges"))}

    @cached_property
    def challenged(self) -> dict[str, str]:
        """Maps each challenged fact or handoff to the ID of the newest open failure that challenges it."""
        return {name: row["id"] for row in reversed(self.open_failures) for name in texts(row.get("challenges"))}

    def challenger_of(self, fact: Fact) -> str | None:
        return self.challenged.get(fact.id) or self.challenged.get(fact.key)


def read_state(tree: ContextTree) -> ContextState:
    issues: list[Issue] = []
    return ContextState(read_records(tree, HANDOFFS, issues), read_records(tree, FAILURES, issues), issues)


def read_records(tree: ContextTree, file: str, issues: list[Issue]) -> list[Json]:
    """Returns the rows in the order written, each with a text `id` and `summary`."""
    records = []
    for line, row in rows_in(tree, file, issues):
        summary = row.get("summary") or row.get("title")
        if is_text(summary):
            name = row["id"] if is_text(row.get("id")) else f"{file.rpartition('/')[2]}:{line}"
            status = {"status": row["status"].strip().lower()} if is_text(row.get("status")) else {}
            records.append(row | status | {"id": name, "summary": summary})
        else:
            issues.append(Issue(file, "the record has no summary", line))
    return records


def new_id(prefix: str, time: str) -> str:
    return f"{prefix}-{time}-{os.urandom(4).hex()}"


def record_handoff(
    tree: ContextTree,
    summary: str,
    status: str = "success",
    *,
    files: Sequence[str] = (),
    tests: Sequence[str] = (),
    fixes: Sequence[str] = (),
) -> Json:
    now = stamp(tree.now())
    row = {"id": new_id("handoff", now), "updated_at": now, "status": one_of("--status", status, HANDOFF_STATUSES)}
    touched = [relative_to(tree, file) for file in files]
    return _save(tree, HANDOFFS, {**row, "summary": summary, "files": touched, "tests": [*tests], "fixes": [*fixes]})


def record_failure(
    tree: ContextTree,
    summary: str,
    expected: str,
    actual: str,
    *,
    status: str = "open",
    reporter: str = "user",
    files: Sequence[str] = (),
    challenges: Sequence[str] = (),
    fixes: Sequence[str] = (),
) -> Json:
    now = stamp(tree.now())
    row = {
        "id": new_id("failure", now),
        "kind": "validation_failure",
        "observed_at": now,
        "updated_at": now,
        "status": one_of("--status", status, FAILURE_STATUSES),
        "summary": summary,
        "expected": expected,
        "actual": actual,
        "reporter": reporter,
        "files": [relative_to(tree, file) for file in files],
        "challenges": [*challenges],
        "fixes": [*fixes],
    }
    return _save(tree, FAILURES, row)


def _save(tree: ContextTree, file: str, row: Json) -> Json:
    if len(compact_json(row)) > MAX_ROW_CHARACTERS:
        raise LeadlineError(f"The record is longer than the limit of {MAX_ROW_CHARACTERS:,} characters.")
    masked: Json = mask_all(row)
    tree.append_rows(file, [masked])
    return masked
