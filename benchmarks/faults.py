"""Kill Leadline at random moments, and check after each kill that nothing acknowledged was lost.

    python benchmarks/faults.py [--kills 200] [--seed 1]

Workers are forked from this process, which has everything loaded, and repeat one activity until SIGKILL. Each writes
down what Leadline acknowledged. All of them use one home, so each starts from whatever the last kill left.
"""

import argparse
import itertools
import json
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

from leadline.auditor.incidents import announcements
from leadline.auditor.ledger import copies, integrity
from leadline.auditor.records import events
from leadline.kernel.experience.records import Note, Success
from leadline.plugin.app.app import App
from leadline.plugin.app.config import Config
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.operations.agent_tool import call_tool

WARM_UP_TURNS = 3


class Trial:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        (folder / "there.txt").write_text("content")

    def open(self):
        config = Config.model_validate({"reportChannel": "log", "reportTarget": "1", "alerts": {"digestAt": "off"}})
        app = App(self.home, config, Installation({}), workspace=self.folder)
        app.attach_gateway(self)
        return app

    def note(self, log, line):
        with (self.folder / log).open("a") as stream:
            stream.write(json.dumps(line) + "\n")

    def noted(self, log):
        path = self.folder / log
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def send(self, message):
        """The operator's chat, which takes a moment to confirm."""
        self.note("chat", [message.id, message.text])
        time.sleep(0.001)

    def record(self, app, verb, name, **data):
        reply = call_tool(app, {"action": verb, "id": name, "data": data}, app.origin())
        assert "error" not in reply, reply

    def claim(self, app, name, file):
        action = {"description": "Wrote it", "evidence": {"kind": "file", "value": file}}
        self.record(app, "create", name, goal="Survive", lastAction=action)
        self.note("created", name)

    def write(self, app, name):
        self.claim(app, name, "there.txt")
        self.record(app, "update", name, log=f"Logged {name}")
        self.note("logged", name)

    def audit(self, app, name):
        self.claim(app, name, "missing.txt")
        self.note("false", name)
        app.audit()

    def delivery(self, app, name):
        with app.ledger.write() as tx:
            announcements.tell(tx, app.auditor, "notice", name)
        self.note("queued", name)
        app.deliver()

    def body(self, app, name):
        with experience_of(app).store.change() as step:
            step.put(Note(at=step.now, text=name, author="operator", source="trial"), "Note")
            step.put(Success(at=step.now, goal=name, steps=[]))
        self.note("learned", name)

    def kill_during(self, activity, label, seconds):
        ready, tell_ready = os.pipe()
        if not (worker := os.fork()):
            try:
                # Its own group, so that its git processes die with it.
                os.setsid()
                app = self.open()
                os.write(tell_ready, b".")
                for number in itertools.count():
                    activity(app, f"{label}-{number}")
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(tell_ready)
        os.read(ready, 1)
        os.close(ready)
        time.sleep(seconds)
        os.killpg(worker, signal.SIGKILL)
        return [] if os.WIFSIGNALED(os.waitpid(worker, 0)[1]) else ["a worker could not go on from the last kill"]

    def losses(self):
        app = self.open()
        with closing(app.ledger), app.ledger.read() as tx:
            copies.check_pages(app.ledger.path)
            found = [problem.text for problem in integrity.verify(tx).problems]
            found += [f"{name} is lost" for name in set(self.noted("created")) - set(tx.hypotheses.ids())]
            logged = {event.hypothesis for event in tx.history.after(0, events.Logged, limit=-1)}
            found += [f"the update of {name} is lost" for name in set(self.noted("logged")) - logged]
        if (report := self.home / "reports/last-report.json").exists():
            json.loads(report.read_text())
        return found

    def body_losses(self):
        body = experience_of(self.open()).store
        with body.locked():
            notes, paths = ({record.title for record in body.all(kind)} for kind in (Note, Success))
        found = [f"the note {name} is lost" for name in set(self.noted("learned")) - notes]
        return found + [f"half of the step {name} is there" for name in notes ^ paths]

    def settle(self):
        """Let everything finish, and compare what the operator heard with what happened."""
        app = self.open()
        with closing(app.ledger):
            app.audit()
            self.body(app, "last")
            experience_of(app).store.history.check()
            with app.ledger.read() as tx:
                told = Counter(entry.hypothesis for entry in tx.history.after(0, events.IncidentAnnounced, limit=-1))
                stored = {json.loads(message)["id"] for (message,) in tx.db.execute("SELECT message FROM outbox")}
        chat = self.noted("chat")
        found = [f"{name} was announced {told[name]} times" for name in self.noted("false") if told[name] != 1]
        found += [f"the message {name} never arrived" for name in set(self.noted("queued")) - {t for _, t in chat}]
        found += [f"the alert {name} never arrived" for name in stored - {name for name, _ in chat}]
        return found + self.losses() + self.body_losses()

    def repeats(self):
        chat = self.noted("chat")
        return len(chat) - len({name for name, _ in chat})


def _seconds_for(trial, activity):
    """Also loads whatever the activity needs."""
    app, times = trial.open(), []
    with closing(app.ledger):
        for number in range(WARM_UP_TURNS):
            start = time.monotonic()
            activity(app, f"warm-{activity.__name__}-{number}")
            times.append(time.monotonic() - start)
    return times[-1]


def run(folder, kills, seed):
    trial, chance, problems = Trial(folder), random.Random(seed), []
    activities = [trial.write, trial.audit, trial.delivery, trial.body]
    turn = {activity: _seconds_for(trial, activity) for activity in activities}
    for number, activity in zip(range(kills), itertools.cycle(activities)):
        repeats = trial.repeats()
        found = trial.kill_during(activity, f"k{number}", chance.uniform(0, 3 * turn[activity] + 0.03))
        found += trial.losses() + (trial.body_losses() if activity == trial.body else [])
        found += ["more than one message was repeated"] if trial.repeats() > repeats + 1 else []
        problems += [f"kill {number}, during {activity.__name__}: {problem}" for problem in found]
    problems += trial.settle()
    acknowledged = {log: len(trial.noted(log)) for log in ("created", "logged", "false", "queued", "learned")}
    return {"kills": kills, "acknowledged": acknowledged, "messagesRepeated": trial.repeats(), "problems": problems}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="leadline-faults-") as folder:
        os.environ["OPENCLAW_STATE_DIR"] = f"{folder}/gateway"
        result = run(Path(folder), options.kills, options.seed)
    print(json.dumps(result, indent=2))
    return bool(result["problems"])


if __name__ == "__main__":
    sys.exit(main())
