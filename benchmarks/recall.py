"""How long recall takes with many episodes, beside a plain scan of the same records.

    python benchmarks/recall.py [--episodes 10000] [--local-embeddings]

Every episode is a failure that is unlike the others, which is the worst case: none is merged, so the store is full.
Relevance is counted apart, on the model-written prompts in recall_prompts.json.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from leadline.auditor.ledger.database import Ledger
from leadline.bridges.base.clock import system_clock
from leadline.bridges.base.terms import terms
from leadline.bridges.models import local_embedding
from leadline.kernel.experience.experience import Experience
from leadline.kernel.experience.learning.outcomes import FailedAttempt, Story, learn
from leadline.kernel.experience.recall.embeddings import EmbeddingSearch
from leadline.kernel.experience.settings import ExperienceSettings
from leadline.kernel.experience.store.episodes import Episode
from leadline.kernel.experience.store.store import ExperienceStore

LIMIT_MS, QUERIES, BATCH = 50, 200, 2000


def stories(count, rng):
    """Words follow Zipf's law, so a few are in most goals, as in real ones."""
    words = ["".join(rng.choice("bdgkmnprtvz") + rng.choice("aiou") for _ in range(3)) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    for number in range(count):
        yield failure(number, *(" ".join(rng.choices(words, weights, k=size)) for size in (14, 6, 10)))


def failure(number, goal, tried, observed):
    episode = Episode(id=f"e{number}", agent="main", at=system_clock(), source="run", verdict="contradicted")
    return Story(episode, goal, failures=[FailedAttempt(tried, observed)])


def timed(work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    return (time.perf_counter() - began) * 1000, result


def open_experience(folder, embeddings):
    threshold = ExperienceSettings().min_similarity
    meanings = EmbeddingSearch("local", local_embedding.embed, folder / "vectors.db", threshold) if embeddings else None
    return Experience(ExperienceStore(folder / "body", "main"), Ledger(folder / "ledger.db", system_clock), meanings)


def relevance(experience):
    prompts = json.loads(Path(__file__).with_name("recall_prompts.json").read_text())
    told = [failure(number, goal, "x", "it did not work") for number, goal in enumerate(prompts["goals"])]
    learn(experience.store, experience.ledger, told)
    search = experience.recall.search
    hits = [goal in [r.goal for r in search(task)] for goal, tasks in prompts["goals"].items() for task in tasks]
    noise = [bool(search(task)) for task in prompts["unrelated"]]
    return {"rewordedFound": f"{sum(hits)}/{len(hits)}", "unrelatedAnswered": f"{sum(noise)}/{len(noise)}"}


def speed(experience, episodes):
    rng, ledger = random.Random(1), experience.ledger
    *told, last = stories(episodes, rng)
    for start in range(0, len(told), BATCH):
        learn(experience.store, ledger, told[start : start + BATCH])
    step, _ = timed(learn, experience.store, ledger, [last])
    cold, _ = timed(experience.recall.warm)
    entries = experience.failures()
    asked = [(entry, " ".join(rng.sample(entry.goal.split(), 10))) for entry in rng.choices(entries, k=QUERIES)]
    answers = [timed(experience.recall.recall, task, 400) for _, task in asked]
    times = sorted(ms for ms, _ in answers)
    scans = [
        timed(lambda t: max(entries, key=lambda e: len(t & set(terms(e.goal)))), set(terms(task)))[0]
        for _, task in asked[:10]
    ]
    return {
        "episodes": episodes,
        "medianMs": round(statistics.median(times), 1),
        "p95Ms": round(times[QUERIES * 95 // 100], 1),
        "timesFasterThanAScan": round(statistics.median(scans) / statistics.median(times), 1),
        "found": sum(entry.id in found.ids for (entry, _), (_, found) in zip(asked, answers, strict=True)) / QUERIES,
        "firstReadMs": round(cold),
        "oneStepMs": round(step),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--local-embeddings", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        result = speed(open_experience(Path(large), options.local_embeddings), options.episodes)
        result |= relevance(open_experience(Path(small), options.local_embeddings))
    print(json.dumps(result, indent=2))
    return 0 if result["p95Ms"] < LIMIT_MS and result["found"] > 0.9 else 1


if __name__ == "__main__":
    sys.exit(main())
