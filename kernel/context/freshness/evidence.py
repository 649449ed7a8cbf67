"""A fact's own `evidence`, checked by the auditor. A clone is a stranger's text, so by default this only reads it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.tree import ContextTree, Json

if TYPE_CHECKING:
    from leadline.auditor.checks.base import Environment
    from leadline.auditor.records.evidence import Evidence

MAX_PER_FACT = 20


@dataclass(frozen=True)
class Checks:
    environment: Callable[[], "Environment"]
    """Called only if some fact has evidence."""
    run_commands: bool = False
    fetch: bool = False


@dataclass(frozen=True)
class CheckedFact:
    fact: Fact
    kind: str
    """`invalid` if the evidence could not be read."""
    value: str
    verdict: str
    detail: str

    def to_json(self) -> Json:
        about = {"route": self.fact.route, "id": self.fact.id}
        return about | {"kind": self.kind, "value": self.value, "verdict": self.verdict, "detail": self.detail}


def items_of(fact: Fact) -> list[Any]:
    """Other tools may keep prose under the same key; that is not for the auditor."""
    given = fact.row.get("evidence")
    return [item for item in (given if isinstance(given, list) else [given]) if isinstance(item, dict)]


def check_evidence(tree: ContextTree, facts: Sequence[Fact], checks: Checks) -> list[CheckedFact]:
    bearers = [fact for fact in facts if not fact.retired and items_of(fact)]
    if not bearers:
        return []
    from leadline.auditor.checks.pool import CheckJob, check_all
    from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
    from leadline.auditor.records.evidence import Origin

    results, due = [], []
    for fact in bearers:
        try:
            items = read_evidence_list(items_of(fact), "evidence", MAX_PER_FACT)
        except LeadlineError as error:
            results.append(CheckedFact(fact, "invalid", "", "unverified", one_line(str(error), 300)))
            continue
        for item in items:
            if reason := _refusal(tree, item, checks):
                results.append(CheckedFact(fact, item.kind, item.value, "unverified", reason))
            else:
                due.append((fact, item))
    origin = Origin(workspace=str(tree.root))
    outcomes = check_all([CheckJob(item, origin, pinned=False) for _, item in due], checks.environment()) if due else []
    for (fact, item), outcome in zip(due, outcomes, strict=True):
        results.append(CheckedFact(fact, item.kind, item.value, outcome.verdict.value, outcome.detail))
    _remember(tree, results)
    return results


def _refusal(tree: ContextTree, item: "Evidence", checks: Checks) -> str | None:
    from leadline.auditor.checks.registry import is_command

    if is_command(item.kind) and not checks.run_commands:
        return "not run: a repository's commands run only with --run-commands"
    if (item.kind == "url" or getattr(item, "pushed", False)) and not checks.fetch:
        return "not fetched: a repository's addresses are contacted only with --fetch"
    base = item.cwd or item.repo or "."
    name = item.value.strip("`'\"") if item.kind == "file" else "."
    for place in (item.repo or ".", base, name, Path(base, name)):
        if str(place).startswith(("~", "$", "file:")) or not real(tree.root / place).is_relative_to(tree.root):
            return "not checked: it points outside the repository"
    return None


def _remember(tree: ContextTree, results: list[CheckedFact]) -> None:
    """So that `resume` can mark a contradicted fact without checking anything. Only a pass lifts the mark."""
    keys = {verdict: set[str]() for verdict in ("verified", "contradicted", "unverified")}
    for result in results:
        keys[result.verdict].add(confirmations.evidence_key(result.fact))
    passed = keys["verified"] - keys["unverified"]
    with contextlib.suppress(LeadlineError):
        confirmations.save_contradicted(tree, (confirmations.contradicted(tree) - passed) | keys["contradicted"])
