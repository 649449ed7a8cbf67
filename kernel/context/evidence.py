"""A fact's own `evidence`, checked by the auditor. A clone is a stranger's text, so by default this only reads it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leadline.bridges.errors import LeadlineError
from leadline.bridges.privacy import real
from leadline.bridges.text import one_line
from leadline.kernel.context import receipts
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.tree import Json, Tree

if TYPE_CHECKING:
    from leadline.auditor.checks.base import Environment
    from leadline.auditor.evidence import Evidence

MAX_PER_FACT = 20


@dataclass(frozen=True)
class Checks:
    environment: Callable[[], "Environment"]
    """Called only if some fact has evidence."""
    run_commands: bool = False
    fetch: bool = False


@dataclass(frozen=True)
class Checked:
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


def check_evidence(tree: Tree, facts: Sequence[Fact], checks: Checks) -> list[Checked]:
    bearers = [fact for fact in facts if not fact.retired and items_of(fact)]
    if not bearers:
        return []
    from leadline.auditor.checking import Job, check_all
    from leadline.auditor.evidence import Origin
    from leadline.auditor.intake.evidence import read_evidence_list

    results, due = [], []
    for fact in bearers:
        try:
            items = read_evidence_list(items_of(fact), "evidence", MAX_PER_FACT)
        except LeadlineError as error:
            results.append(Checked(fact, "invalid", "", "unverified", one_line(str(error), 300)))
            continue
        for item in items:
            if reason := _refusal(tree, item, checks):
                results.append(Checked(fact, item.kind, item.value, "unverified", reason))
            else:
                due.append((fact, item))
    origin = Origin(workspace=str(tree.root))
    outcomes = check_all([Job(item, origin, pinned=False) for _, item in due], checks.environment()) if due else []
    for (fact, item), outcome in zip(due, outcomes, strict=True):
        results.append(Checked(fact, item.kind, item.value, outcome.verdict.value, outcome.detail))
    _remember(tree, results)
    return results


def _refusal(tree: Tree, item: "Evidence", checks: Checks) -> str | None:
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


def _remember(tree: Tree, results: list[Checked]) -> None:
    """So that `resume` can mark a contradicted fact without checking anything. Only a pass lifts the mark."""
    keys = {verdict: set[str]() for verdict in ("verified", "contradicted", "unverified")}
    for result in results:
        keys[result.verdict].add(receipts.evidence_key(result.fact))
    passed = keys["verified"] - keys["unverified"]
    with contextlib.suppress(LeadlineError):
        receipts.save_contradicted(tree, (receipts.contradicted(tree) - passed) | keys["contradicted"])
