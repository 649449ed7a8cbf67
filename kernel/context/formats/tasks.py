"""Reads benchmarks/tasks.jsonl, which lists tasks with the packs and facts that each should load."""

from leadline.bridges.base.files import Json
from leadline.kernel.context.formats.rows import Issue, is_text, is_texts, rows_in
from leadline.kernel.context.tree import CONTEXT, ContextTree

FILE = f"{CONTEXT}/benchmarks/tasks.jsonl"


def read_tasks(tree: ContextTree, issues: list[Issue]) -> list[tuple[int, Json]]:
    tasks, seen = [], set()
    for line, row in rows_in(tree, FILE, issues):
        problems = _schema_errors(row) or ([f"duplicate ID {row['id'][:80]}"] if row["id"] in seen else [])
        issues += [Issue(FILE, f"invalid benchmark task: {problem}", line) for problem in problems]
        if not problems:
            seen.add(row["id"])
            tasks.append((line, row))
    return tasks


def _schema_errors(row: Json) -> list[str]:
    found = [f"{key} should be a non-empty string" for key in ("id", "task") if not is_text(row.get(key))]
    if not is_texts(row.get("expect_packs")) or not row["expect_packs"]:
        found.append("expect_packs should be a non-empty array of strings")
    if not is_texts(row.get("expect_facts", [])):
        found.append("expect_facts should be an array of strings")
    if type(row.get("budget", 1)) is not int or row.get("budget", 1) < 1:
        found.append("budget should be a positive integer")
    return found
