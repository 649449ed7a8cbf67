"""Has the auditor check facts' `evidence`. A clone is untrusted, so by default nothing is run or fetched."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.bridges.base.private_paths import real
from leadline.bridges.base.text import one_line
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.freshness import confirmations
from leadline.kernel.context.tree import ContextTree, as_text, repo_path

if TYPE_CHECKING:
    from leadline.auditor.checks.base import Environment
    from leadline.auditor.records.evidence import Evidence

MAX_PER_FACT = 20


@dataclass(frozen=True)
class CheckPolicy:
    environment: Callable[[], "Environment"]
    """Builds the auditor's environment. It is called only if some fact has evidence."""
    run_commands: bool = False
    fetch: bool = False


@dataclass(frozen=True)
class CheckedFact:
    fact: Fact
    kind: str
    """The kind of evidence, or `invalid` if it could not be read."""
    value: str
    verdict: str
    detail: str

    @property
    def contradiction(self) -> str:
        """Says what failed, and what to do about it."""
        said = f"is contradicted by its {self.kind} evidence: {self.detail}"
        if self.kind != "file":
            return said
        redraft = "run `leadline context draft` for an updated fact, or " * ("places" in self.fact.row)
        return (
            f"{said}. If the change is intended, {redraft}correct the sentence and the `expect` of its `evidence` "
            f"in {self.fact.file}:{self.fact.line}, and then confirm it"
        )

    def to_json(self) -> Json:
        about = {"route": self.fact.route, "id": self.fact.id}
        return about | {"kind": self.kind, "value": self.value, "verdict": self.verdict, "detail": self.detail}


def check_evidence(tree: ContextTree, facts: Sequence[Fact], checks: CheckPolicy) -> list[CheckedFact]:
    with_evidence = [fact for fact in facts if not fact.retired and fact.evidence]
    if not with_evidence:
        return []
    from leadline.auditor.checks.pool import CheckJob, check_all
    from leadline.auditor.hypotheses.intake.evidence import read_evidence_list
    from leadline.auditor.records.evidence import Origin

    results, due = [], []
    for fact in with_evidence:
        try:
            items = read_evidence_list(fact.evidence, "evidence", MAX_PER_FACT)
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
        verdict, detail = outcome.verdict.value, outcome.detail
        if verdict == "contradicted" and _is_only_reformatted(tree, item):
            verdict, detail = "verified", f'{item.value} has "{item.expect}", formatted another way'
        results.append(CheckedFact(fact, item.kind, item.value, verdict, detail))
    _save_verdicts(tree, results)
    return results


def _is_only_reformatted(tree: ContextTree, item: "Evidence") -> bool:
    from leadline.bridges.source_code.code_quotes import QuotableCode

    if item.kind != "file" or not item.expect or item.to_json(compact=True).keys() - {"kind", "value", "expect"}:
        return False
    with contextlib.suppress(LeadlineError):
        raw = tree.read_bytes(repo_path(item.value)) or b""
        return confirmations.is_text_source(raw) and bool(QuotableCode(item.value, as_text(raw)).find(item.expect))
    return False


def _refusal(tree: ContextTree, item: "Evidence", checks: CheckPolicy) -> str | None:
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


def _save_verdicts(tree: ContextTree, results: list[CheckedFact]) -> None:
    """Stores which facts are contradicted, so that `resume` can mark them unchecked. Only a pass clears a mark."""
    keys = {verdict: set[str]() for verdict in ("verified", "contradicted", "unverified")}
    for result in results:
        keys[result.verdict].add(confirmations.evidence_key(result.fact))
    passed = keys["verified"] - keys["unverified"]
    with contextlib.suppress(LeadlineError):
        confirmations.save_contradicted(tree, (confirmations.read_contradicted(tree) - passed) | keys["contradicted"])
