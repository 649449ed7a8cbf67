"""Page times with 10,000 hypotheses and a year of turns, as ratios to loading the hypotheses once, and idle memory.

Usage: python benchmarks/portal.py
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

import httpx

from leadline.auditor.records import events
from leadline.auditor.records.evidence import Verdict
from leadline.auditor.records.hypothesis import Hypothesis
from leadline.auditor.records.judged_claim import JudgedClaim
from leadline.auditor.records.logged_turn import LoggedAnswer, TurnWords
from leadline.auditor.records.reply import Reply, Speaker
from leadline.auditor.reports import hypothesis_json
from leadline.plugin.hosts.installed import open_app

COUNT, TURNS, REPEATS = 10_000, 365 * 60, 5
PAGES = (
    "/",
    "/hypotheses",
    "/hypotheses?page=400",
    "/hypotheses?q=export+77",
    "/hypotheses/h77",
    "/incidents",
    "/conversations",
    "/conversations/21000",
    "/jobs",
    "/claims?view=contradicted",
    "/search?q=invoice+77",
    "/?window=90d",
    "/metrics",
)
LEADLINE = [sys.executable, "-m", "leadline.plugin.cli"]


def fill(app, folder):
    with app.ledger.write() as tx:
        for number in range(COUNT):
            fields = {"agent": f"agent{number % 4}", "workspace": folder, "created_at": tx.now, "updated_at": tx.now}
            tx.hypotheses.save(Hypothesis(id=f"h{number}", goal=f"Ship export {number}", **fields), events.Created())
    app.audit()


def fill_year(app):
    """Sixty turns a day, in three chats and six jobs. Each has a claim, and those of the last month their words."""
    dice = random.Random(1)
    with app.ledger.write() as tx:
        for number in range(TURNS):
            at, job = tx.now - timedelta(days=365) * (1 - (number + 1) / TURNS), number % 9 < 6 and f"job{number % 9}"
            names = {"agent": f"agent{number % 3}", "session": f"s{number % 9}", "run": f"r{number}"}
            speaker = Speaker(**names, job=job or None, place=f'the job "{job}"' if job else f"chat {number % 9}")
            text, verdict = f"I sent invoice {number} to the customer.", dice.choices(list(Verdict), (80, 2, 18))[0]
            claim = JudgedClaim(kind="message", text=text, verdict=verdict, detail="as the record shows")
            reply = Reply(speaker=speaker, mode="observe", at=at, text=text, claims=[claim])
            tx.replies.save(
                reply,
                events.ReplyJudged(mode="observe", contradicted=verdict is Verdict.CONTRADICTED),
                adds_words=False,
            )
            turn = tx.turns.begin(speaker, at)
            if tx.now - at < timedelta(days=30):
                answers = [LoggedAnswer(text=text, reply=reply.id)]
                tx.turns.set_words(turn, TurnWords(request=f"Send invoice {number}.", answers=answers))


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
        fill_year(app := open_app())
        fill(app, folder)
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
