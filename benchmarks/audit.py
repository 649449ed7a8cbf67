"""A full audit as a whole process, against one `git log` or `curl` process per item in series.

Usage: python benchmarks/audit.py [SIZE ...] [--events N]
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from workload import LEADLINE, evidence, fill_home, site, whole_process

from leadline.auditor.ledger.database import Ledger
from leadline.auditor.records import events
from leadline.bridges.base.clock import system_clock

ROUNDS = 3


def baseline(items):
    """Barnacle's method. Returns the seconds and how many items passed."""
    began, passed = time.perf_counter(), 0
    for item in items:
        if item["kind"] == "file":
            passed += Path(item["value"]).exists()
            continue
        git = ["git", "-C", item.get("repo"), "log", "--oneline", "-1", item["value"]]
        curl = ["curl", "-sfI", "--noproxy", "*", "--max-time", "10", item["value"]]
        passed += not subprocess.run(git if item["kind"] == "commit" else curl, capture_output=True).returncode
    return time.perf_counter() - began, passed


def disk(home):
    return sum(path.stat().st_size for path in home.rglob("*") if path.is_file())


def audits(env, rounds):
    runs = [whole_process([*LEADLINE, "audit", "--json"], env) for _ in range(rounds)]
    rows = [row for project in json.loads(runs[-1][2])["projects"] for row in project["evidence"]]
    verified = sum(row["verdict"] == "verified" for row in rows)
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs), verified


def add_history(home, size, count):
    ledger = Ledger(home / "ledger.db", system_clock)
    with ledger.write() as tx:
        for number in range(count):
            entry = {"date": "2026-01-01T00:00:00.000Z", "action": f"Step {number}", "result": "As expected. " * 8}
            tx.history.append(events.Logged(line=entry), hypothesis=f"h{number % size}", agent="main")
    ledger.close()


def measure(size, more_events, url):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        items = evidence(root, size, url)
        env = fill_home(root, items)
        slow, passed = baseline(items)
        print(f"{size:,} hypotheses: baseline {slow:.1f} s")

        def show(label, rounds):
            seconds, memory, verified = audits(env, rounds)
            assert verified == passed, f"Leadline verified {verified} items, and the baseline {passed}"
            print(f"  {label:<34}{seconds:6.2f} s {slow / seconds:5.1f}x {memory:5.0f} MB")

        show("first audit, every verdict new", 1)
        audits(env, 2)
        before = disk(root / "home")
        show("later audits", ROUNDS)
        print(f"  disk added by a later audit       {(disk(root / 'home') - before) / ROUNDS:,.0f} bytes")
        listing = min(whole_process([*LEADLINE, "list", "--json"], env)[0] for _ in range(ROUNDS))
        print(f"  list, all of them                 {listing:6.2f} s")
        if more_events:
            add_history(root / "home", size, more_events)
            show(f"walking {more_events:,} more events", 1)
            show("later audits, with those events", ROUNDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000])
    parser.add_argument("--events", type=int, default=0, help="history entries to add to the largest size")
    arguments = parser.parse_args()
    with site() as address:
        for count in arguments.sizes:
            measure(count, arguments.events if count == max(arguments.sizes) else 0, address)
