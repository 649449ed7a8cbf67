"""How many of the facts that tasks need `resume` shows, beside plain BM25 with the same budget.

    python benchmarks/context_retrieval.py PROJECT [TASKS.jsonl ...] [--source FOLDER] [--misses]

PROJECT holds `docs/context/` and `tasks.jsonl`, as each folder of `context_projects/` does. `--source` is that
project's unpacked archive. The task files beside this one are for Barry Cache's own `docs/context/`.
All facts and tasks are model-written. A task that expects no facts is about something else, and should load nothing.
"""

import argparse
import json
import math
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from leadline.bridges.base.terms import terms
from leadline.kernel.context.formats.facts import Fact
from leadline.kernel.context.formats.packs import read_corpus
from leadline.kernel.context.retrieval.budget import barry_tokens
from leadline.kernel.context.retrieval.index import with_index
from leadline.kernel.context.retrieval.meaning import Patience
from leadline.kernel.context.retrieval.pack_routes import Question
from leadline.kernel.context.retrieval.resume import resume
from leadline.kernel.context.tree import CONTEXT, ContextTree

Loaded = tuple[set[str], int]
"""The IDs of the facts shown, and the tokens used."""


def lay_out(project: Path, source: Path | None, root: Path) -> ContextTree:
    """Makes a git repository of the source with the project's facts laid over it."""
    if source:
        shutil.copytree(source, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git", "node_modules"))
    shutil.copytree(project / CONTEXT, root / CONTEXT, dirs_exist_ok=True)
    for command in ("init -q", "add -Af", "-c user.name=b -c user.email=b@example.com commit -qm facts"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    return ContextTree(root)


def leadline(tree: ContextTree, budget: int, task: str, *, as_json: bool = False) -> Loaded:
    question = Question(task, patience=Patience.COMMAND)
    found = with_index(tree, lambda index: resume(tree, index, question, budget, as_json=as_json, with_steps=True))
    return {fact.id for fact in found.facts}, barry_tokens(found.output)


def plain_bm25(facts: list[Fact], budget: int, task: str) -> Loaded:
    """Textbook BM25 over the stemmed sentences, with the budget filled. A fact costs its ID, sentence and one file."""
    documents = [Counter(terms(fact.text)) for fact in facts]
    usual = mean(words.total() for words in documents)
    scores = [0.0] * len(facts)
    for term in set(terms(task)):
        having = sum(term in words for words in documents)
        rarity = math.log(1 + (len(facts) - having + 0.5) / (having + 0.5))
        for place, words in enumerate(documents):
            scores[place] += rarity * words[term] * 2.2 / (words[term] + 1.2 * (0.25 + 0.75 * words.total() / usual))
    shown, text = set(), ""
    for score, fact in sorted(zip(scores, facts, strict=True), key=lambda pair: -pair[0]):
        line = f"- {fact.id}: {fact.text} {''.join(fact.paths[:1])}\n"
        if score and barry_tokens(text + line) <= budget:
            shown.add(fact.id)
            text += line
    return shown, barry_tokens(text)


def report(name: str, tasks: list[dict], load: Callable[[str], Loaded], *, misses: bool) -> None:
    results = [(task, *load(task["task"])) for task in tasks]
    related = [result for result in results if result[0]["expect_facts"]]
    noise = [bool(shown) for task, shown, _ in results if not task["expect_facts"]]
    found = sum(len(shown.intersection(task["expect_facts"])) for task, shown, _ in related)
    expected = sum(len(task["expect_facts"]) for task, _, _ in related)
    size, empty = mean(used for *_, used in related), sum(not shown for _, shown, _ in related)
    print(
        f"| {name} | {found} of {expected} ({found / expected:.0%}) | {size:.0f} | {empty} of {len(related)} "
        f"| {sum(noise)} of {len(noise)} |"
    )
    for task, shown, _ in results if misses else ():
        if (missed := set(task["expect_facts"]) - shown) or (shown and not task["expect_facts"]):
            print(f"    {task['id']} showed {len(shown)}, missed {sorted(missed)}: {task['task']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("tasks", type=Path, nargs="*")
    parser.add_argument("--source", type=Path)
    parser.add_argument("--budget", type=int, default=600)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tree = lay_out(options.project, options.source, Path(folder))
        facts = [fact for pack in read_corpus(tree).packs for fact in pack.facts if not fact.retired]
        if options.source and (absent := {path for fact in facts for path in fact.paths if not tree.exists(path)}):
            print(f"Cited, but not in {options.source}: {', '.join(sorted(absent))}")
        default = partial(leadline, tree, options.budget)
        ways = {"Default install": default, "Default install, `--json`": partial(default, as_json=True)}
        for file in options.tasks or [options.project / "tasks.jsonl"]:
            tasks = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
            print(f"\n{file}: {len(facts)} facts, {options.budget} tokens\n")
            print(
                "| | Recall | Mean tokens | Empty briefs | Unrelated tasks that load something |\n|---|---|---|---|---|"
            )
            for name, load in ways.items():
                report(name, tasks, load, misses=options.misses)
            report("Plain BM25", tasks, partial(plain_bm25, facts, options.budget), misses=False)


if __name__ == "__main__":
    main()
