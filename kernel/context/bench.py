"""Measures what `resume` shows for a repository's own list of tasks: `bench run` and `bench seed`."""

import re
from collections.abc import Collection

from leadline.bridges.base.errors import LeadlineError
from leadline.bridges.base.files import Json
from leadline.kernel.context.export.timeline import PackFinder
from leadline.kernel.context.formats import tasks
from leadline.kernel.context.formats.packs import read_corpus
from leadline.kernel.context.formats.rows import Issue, rows_in, texts
from leadline.kernel.context.formats.state import read_state
from leadline.kernel.context.retrieval.budget import DEFAULT_BUDGET, barry_tokens, fraction
from leadline.kernel.context.retrieval.index import FactIndex
from leadline.kernel.context.retrieval.meaning import Patience
from leadline.kernel.context.retrieval.pack_routes import Question, find_routes
from leadline.kernel.context.retrieval.resume import resume
from leadline.kernel.context.tree import ContextTree

_SEED_ID = re.compile(r"SEED-([0-9]{1,9})")


def run(tree: ContextTree, index: FactIndex, budget: int | None = None, *, allow_invalid: bool = False) -> Json:
    issues: list[Issue] = []
    rows = tasks.read_tasks(tree, issues)
    if issues and not allow_invalid:
        raise LeadlineError(f"{issues[0]}. Correct it, or skip such rows with --allow-invalid.")
    results = [_measure(tree, index, row, budget or row.get("budget", DEFAULT_BUDGET)) for _, row in rows]

    def mean(key: str) -> float:
        return fraction(sum(result[key] for result in results), len(results))

    return {
        "tasks": results,
        "mean_tokens_saved_pct": mean("tokens_saved_pct"),
        "mean_pack_recall": mean("pack_recall"),
        "mean_fact_recall": mean("fact_recall"),
        "recall_regressions": [
            result["id"] for result in results if min(result["pack_recall"], result["fact_recall"]) < 1
        ],
        "corpus_baseline_pct": fraction(mean("loaded_tokens"), sum(pack.whole_tokens for pack in index.packs.values())),
        "skipped": [issue.to_json() for issue in issues],
    }


def _measure(tree: ContextTree, index: FactIndex, row: Json, budget: int) -> Json:
    question = Question(row["task"], patience=Patience.COMMAND)
    routed = [route["slug"] for route in find_routes(tree, index, question).routes[:3]]
    found = resume(tree, index, question, budget)
    baseline = sum(pack.whole_tokens for pack in index.packs.values() if pack.slug in routed)
    used = barry_tokens(found.output)
    return {
        "id": row["id"],
        "task": row["task"],
        "routed_packs": routed,
        "baseline_tokens": baseline,
        "loaded_tokens": used,
        "tokens_saved_pct": fraction(max(0, baseline - used), baseline),
        "pack_recall": _recall(row["expect_packs"], routed),
        "fact_recall": _recall(row.get("expect_facts", []), {fact.id for fact in found.facts}),
        "budget_overflow": max(0, used - budget),
    }


def _recall(expected: list[str], found: Collection[str]) -> float:
    return fraction(sum(name in found for name in expected), len(expected)) if expected else 1


def seed(tree: ContextTree, *, write: bool = False) -> Json:
    """Drafts a task from each new handoff. The task expects the packs of the files that the handoff touched."""
    existing = [row for _, row in rows_in(tree, tasks.FILE, [])]
    seen = {_normalise(str(row.get("task"))) for row in existing}
    last = max((int(found[1]) for row in existing if (found := _SEED_ID.fullmatch(str(row.get("id"))))), default=0)
    owners, candidates, skipped = PackFinder(read_corpus(tree).packs), list[Json](), []
    for handoff in read_state(tree).handoffs:
        task, packs = " ".join(handoff["summary"].split()), owners.of_files(texts(handoff.get("files")))
        if _normalise(task) in seen or not packs:
            skipped.append({"task": task, "reason": "already a task" if packs else "its files belong to no pack"})
            continue
        seen.add(_normalise(task))
        candidates.append({"id": f"SEED-{last + len(candidates) + 1:03}", "task": task, "expect_packs": packs})
    if write and candidates:
        tree.append_rows(tasks.FILE, candidates)
    written = {"written": len(candidates), "path": tasks.FILE} if write else {}
    return {"candidates": candidates, "skipped": skipped, **written}


def _normalise(task: str) -> str:
    return " ".join(task.casefold().split())
