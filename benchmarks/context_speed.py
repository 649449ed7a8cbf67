"""`leadline context resume` as a whole process, on a generated git repository, beside `leadline --version`.

    python benchmarks/context_speed.py [--facts 10000] [--packs 100]

Exits 1 if a warm resume takes half a second or more.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import NamedTuple

from leadline.kernel.context.retrieval import vocabulary

TARGET_SECONDS = 0.5
_RUNS = 9


def generate(root: Path, facts: int, packs: int) -> str:
    """Words follow Zipf's law. Returns a task that holds both the commonest words and rare ones."""
    rng = random.Random(1)
    words = sorted(vocabulary.everyday())
    rng.shuffle(words)
    words += ["".join(rng.choices("bcdfgklmnprtvaeiou", k=8)) for _ in range(8000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def phrase(length: int) -> str:
        return " ".join(rng.choices(words, cum_weights=weights, k=length))

    for pack in range(packs):
        folder, source = root / f"docs/context/features/pack-{pack}", root / f"src/pack{pack}"
        folder.mkdir(parents=True)
        source.mkdir(parents=True)
        (folder / "README.md").write_text(f"# {phrase(2)}\n\n{phrase(40)}\n")
        (folder / "IDMAP.md").write_text("".join(f"- `S{n}`: src/pack{pack}/part{n}.py\n" for n in range(10)))
        (folder / "KG.adj").write_text("".join(f"{phrase(3)}\n" for _ in range(10)))
        for number in range(10):
            (source / f"part{number}.py").write_text(f"# {phrase(20)}\n")
        rows = [
            {"id": f"F{pack}-{n}", "subject": phrase(3), "predicate": phrase(1), "object": phrase(18)}
            | {"src": [f"S{n % 10}"], "status": "active", "kind": "implemented", "updated_at": "2026-01-01"}
            for n in range(facts // packs)
        ]
        (folder / "FACTS.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for command in ("init -q", "add -A", "-c user.name=b -c user.email=b@example.com commit -qm facts"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    return " ".join([*words[:3], *rows[0]["subject"].split(), *rows[0]["object"].split()[:6]])


class Taken(NamedTuple):
    wall: float
    processor: float


def seconds(root: Path, *arguments: str) -> Taken:
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "leadline.plugin.cli", *arguments]
    printed = subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if "resume" in arguments and "src/pack" not in printed:
        sys.exit(f"The task found no fact, so the time would mean nothing:\n{printed}")
    return Taken(time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--packs", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        resume = ("context", "resume", "--task", generate(root, options.facts, options.packs))
        times = {"cold resume": seconds(root, *resume)}
        commands = {"--version": ("--version",), "warm resume": resume, "warm resume --json": (*resume, "--json")}
        rounds = [[seconds(root, *command) for command in commands.values()] for _ in range(_RUNS)]
        for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
            times[name] = Taken(median(run.wall for run in runs), median(run.processor for run in runs))
        with (root / "docs/context/features/pack-0/README.md").open("a") as readme:
            readme.write("Edited.\n")
        times["resume after an edit"] = seconds(root, *resume)
    for name, taken in times.items():
        ratio = taken.processor / times["--version"].processor
        print(f"{name:22}{taken.wall:6.2f} s {taken.processor:6.2f} s of processor time {ratio:5.1f} x start-up")
    sys.exit(max(times["warm resume"].wall, times["warm resume --json"].wall) >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
