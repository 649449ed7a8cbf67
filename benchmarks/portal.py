"""Page times with 10,000 hypotheses, as ratios to loading them all once, and the service's idle memory (Linux).

Usage: python benchmarks/portal.py
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx

from leadline.auditor.records import events
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.reports import hypothesis_json
from leadline.plugin.hosts.installed import open_app

COUNT, REPEATS = 10_000, 5
PAGES = (
    "/",
    "/hypotheses",
    "/hypotheses?page=400",
    "/hypotheses?q=export+77",
    "/hypotheses/h77",
    "/incidents",
    "/metrics",
)
LEADLINE = [sys.executable, "-m", "leadline.plugin.cli"]


def fill(app, folder):
    with app.ledger.write() as tx:
        for number in range(COUNT):
            fields = {"agent": f"agent{number % 4}", "workspace": folder, "created_at": tx.now, "updated_at": tx.now}
            tx.hypotheses.save(Hypothesis(id=f"h{number}", goal=f"Ship export {number}", **fields), events.Created())
    app.audit()


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def after_a_write(app, client, page):
    """The portal keeps some sums until the ledger changes, so change it."""
    with app.ledger.write() as tx:
        tx.history.append(events.Logged(line={"action": "Timed a page"}), hypothesis="h0", agent="agent0")
    return seconds(lambda: client.get(page).raise_for_status())


def idle_megabytes():
    with subprocess.Popen([*LEADLINE, "serve", "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as p:
        p.stdout.readline()
        time.sleep(5)
        status = Path(f"/proc/{p.pid}/status").read_text()
        p.terminate()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"OPENCLAW_STATE_DIR": folder, "LEADLINE_HOME": f"{folder}/home"}
        print(f"idle service, empty home: {idle_megabytes():.0f} MB")
        fill(app := open_app(), folder)
        baseline = median(seconds(lambda: hypothesis_json.survey(app.auditor)) for _ in range(REPEATS))
        print(f"loading all {COUNT:,}: {baseline * 1000:.0f} ms")
        with subprocess.Popen([*LEADLINE, "web", "--json", "--no-open", "--port", "0"], stdout=subprocess.PIPE) as web:
            try:
                with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
                    client.base_url = client.get(json.loads(web.stdout.readline())["url"]).url
                    for page in PAGES:
                        took = median(after_a_write(app, client, page) for _ in range(REPEATS))
                        print(f"{page:26}{took * 1000:5.0f} ms {took / baseline:5.2f} of that")
            finally:
                web.terminate()


if __name__ == "__main__":
    main()
