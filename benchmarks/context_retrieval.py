"""How many of the expected facts `resume` shows, beside a model of Barry Cache's substring rules.

    python benchmarks/context_retrieval.py REPOSITORY [TASKS.jsonl ...] [--budget 600] [--misses]

The task files beside this one are model-labelled, for Barry Cache's own `docs/context/`.
A task that expects no facts is about something else, and should load nothing.
"""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path
from statistics import mean

from leadline.kernel.context.formats.packs import Corpus, read_corpus
from leadline.kernel.context.retrieval.budget import barry_tokens
from leadline.kernel.context.retrieval.index import with_index
from leadline.kernel.context.retrieval.pack_routes import Question
from leadline.kernel.context.retrieval.resume import resume
from leadline.kernel.context.tree import ContextTree

Loaded = tuple[set[str], int]


def leadline(tree: ContextTree, task: str, budget: int, *, as_json: bool) -> Loaded:
    found = with_index(tree, lambda index: resume(tree, index, Question(task), budget, as_json=as_json))
    return {fact.id for fact in found.facts}, barry_tokens(found.output)


def substring_rules(corpus: Corpus, task: str, budget: int) -> Loaded:
    """The three packs with the most of the task's words, each filled to the budget. Headers are not counted."""
    words = {word for word in re.split(r"[^a-z0-9]+", task.lower()) if len(word) >= 3}

    def score(*parts: object) -> int:
        text = " ".join(map(str, parts)).lower()
        return sum(word in text for word in words)

    def pack_score(pack) -> int:
        return score(pack.slug, pack.readme, pack.idmap_text, pack.graph_text, *(f.row.values() for f in pack.facts))

    shown, used = set(), 0
    for pack in sorted(filter(pack_score, corpus.packs), key=pack_score, reverse=True)[:3]:
        spent = 0
        for fact in sorted(pack.facts, key=lambda fact: -score(*fact.row.values())):
            if spent + (cost := barry_tokens(json.dumps(fact.row, indent=2))) > budget:
                break
            shown.add(fact.id)
            spent += cost
        used += spent
    return shown, used


def report(name: str, tasks: list[dict], results: list[Loaded], *, misses: bool) -> None:
    related = [(task, *loaded) for task, loaded in zip(tasks, results, strict=True) if task["expect_facts"]]
    unrelated = [(task, *loaded) for task, loaded in zip(tasks, results, strict=True) if not task["expect_facts"]]
    found = sum(len(shown.intersection(task["expect_facts"])) for task, shown, _ in related)
    expected = sum(len(task["expect_facts"]) for task, _, _ in related)
    size = mean(used for *_, used in related)
    print(
        f"  {name:16} {found}/{expected} facts ({found / expected:.0%}), {size:.0f} tokens;"
        f" nothing for {sum(not shown for _, shown, _ in unrelated)}/{len(unrelated)} unrelated tasks"
    )
    for task, shown, _ in (*related, *unrelated) if misses else ():
        if (missed := set(task["expect_facts"]) - shown) or (shown and not task["expect_facts"]):
            print(f"    {task['id']} showed {len(shown)}, missed {sorted(missed)}: {task['task']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("tasks", type=Path, nargs="*", default=sorted(Path(__file__).parent.glob("context_tasks_*")))
    parser.add_argument("--budget", type=int, default=600)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(options.repository / "docs/context", Path(folder, "docs/context"))
        tree = ContextTree(Path(folder))
        corpus = read_corpus(tree)
        for file in options.tasks:
            tasks = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
            print(file.name)
            for name, as_json in (("text", False), ("--json", True)):
                results = [leadline(tree, task["task"], options.budget, as_json=as_json) for task in tasks]
                report(name, tasks, results, misses=options.misses)
            baseline = [substring_rules(corpus, task["task"], options.budget) for task in tasks]
            report("substring rules", tasks, baseline, misses=False)


if __name__ == "__main__":
    main()
