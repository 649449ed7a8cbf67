"""The real service as one user, and an agent with a home, a project and a remote as another."""

import contextlib
import itertools
import json
import os
import subprocess
import sys

import pytest

from leadline.bridges.sandbox.scratch import MAX_FILES
from tests.support.gateway import eventually
from tests.support.peers import program
from tests.support.repos import Repo
from tests.support.sandboxes import backend
from tests.support.service import Service
from tests.support.users import Users, give

pytestmark = pytest.mark.xdist_group("separate-user")
SERVICE, AGENT = 61001, 61002
YES, NO, UNSURE = "verified", "contradicted", "unverified"
SUITE = """import sqlite3, unittest
class Shop(unittest.TestCase):
    def test_stores(self):
        sqlite3.connect("data/shop.db").execute("create table orders (n)")
        with open("data/log", "a") as log:
            log.write("ran")
"""
FILES = {
    "check.py": SUITE,
    "data/log": "",
    "Makefile": f"test:\n\tmkdir build\n\t{sys.executable} -m unittest check\n",
}


class Machine(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.home, self.names = folder / "agent", itertools.count()
        self.workspace = self.home / ".openclaw/workspace"
        self.users = Users(folder, {AGENT: self.home, SERVICE: folder / "service"})
        app = Repo(self.workspace / "app")
        app.commit(FILES)
        app.git("clone", "-q", "--bare", ".", self.home / "remote.git")
        app.git("remote", "add", "origin", self.home / "remote.git")
        later = Repo(self.home / "clone", init=False)
        app.git("clone", "-q", self.home / "remote.git", later.path)
        later.commit({"later": "only the remote has this"})
        later.git("push", "-q")
        self.unpushed = app.commit({"unpushed": "x"})
        Repo(self.home, init=False).write({"notes.txt": "hello", "closed/report": "x", ".netrc": "x", "own.txt": "x"})
        Repo(self.workspace, init=False).write({"closed/report": "x"})
        subprocess.run(["chmod", "-R", "a+rX", self.home], check=True)
        for name in (self.home / "closed", self.workspace / "closed", self.home / "own.txt"):
            name.chmod(0o700)
        give(self.home, AGENT)

    def serve(self, sandbox):
        backend("overlay" if sandbox == "bubblewrap" else sandbox)
        self.service = self.enter_context(Service(self.home.with_name("service"), commands={"sandbox": sandbox}))
        give(self.service.folder, SERVICE)
        self.service.prefix = self.users.prefix(SERVICE)
        self.service.start()

    def run(self, uid, *argv, env=None):
        env = env or {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        return subprocess.run([*self.users.prefix(uid), *argv], env=env, cwd="/", capture_output=True, text=True)

    def ask(self, path, body=None):
        """Calls the service as the agent's user, with the agent token."""
        headers = [
            "-H",
            f"authorization: Bearer {self.service.tokens['agent']}",
            "-H",
            "content-type: application/json",
        ]
        data = [] if body is None else ["-d", json.dumps(body)]
        curl = [program("curl"), "-sS", "-w", "\n%{http_code}", *headers, *data, self.service.address.url + path]
        answer, _, status = self.run(AGENT, *curl).stdout.rpartition("\n")
        return int(status), json.loads(answer)

    def record(self, evidence, workspace=None):
        name = f"work-{next(self.names)}"
        action = {"description": "Did it", "result": "done", "evidence": [evidence]}
        params = {"action": "create", "id": name, "data": {"goal": name, "lastAction": action}}
        call = {"params": params, "context": {"workspaceDir": str(workspace or self.workspace)}}
        assert self.ask("/v1/tool", call)[0] == 200
        return eventually(lambda: self._checked(name), timeout=60)

    def _checked(self, name):
        (stored,) = self.ask(f"/v1/hypotheses/{name}")[1]["project"]["lastAction"]["evidence"]
        return None if stored["verdict"] == "pending" else stored

    def doctor(self):
        done = self.run(SERVICE, sys.executable, "-m", "leadline.plugin.cli", "doctor", "--json", env=self.service.env)
        return [
            (one["status"], one["detail"]) for one in json.loads(done.stdout)["checks"] if one["name"] == "workspace"
        ]


@pytest.fixture(scope="module", params=["bubblewrap", "landlock"])
def machine(request, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("users")) as machine:
        machine.serve(request.param)
        yield machine


@pytest.mark.parametrize(
    ("kind", "value", "fields", "verdict"),
    [
        ("tests", "make test", {"cwd": "app"}, YES),
        ("tests", "cd ~/.openclaw/workspace/app && make test", {"cwd": "app", "commit": "HEAD"}, YES),
        ("command", "cd ~/clone && make test", {}, YES),
        ("command", "mkdir out && test -f data/absent", {"cwd": "app"}, NO),
        ("file", "~/notes.txt", {"expect": "hello"}, YES),
        ("file", "~/absent.txt", {}, NO),
        ("command", 'grep -q hello ~/notes.txt "$HOME/notes.txt"', {}, YES),
        ("command", "grep -q x ~/.netrc", {}, UNSURE),
        ("commit", "HEAD~1", {"repo": "app", "pushed": True, "touches": ["~/.openclaw/workspace/app/check.py"]}, YES),
        ("commit", "HEAD", {"repo": "~/.openclaw/workspace/app", "pushed": True}, NO),
        ("command", "git ls-remote --exit-code origin main", {"cwd": "app"}, YES),
        ("command", "test -f closed/report", {}, UNSURE),
        ("command", "test ! -f ~/closed/report", {}, UNSURE),
        ("command", "test -d closed", {}, YES),
        ("command", "grep -qs x ~/own.txt", {}, UNSURE),
        ("command", "! grep -qs x ~/own.txt", {}, UNSURE),
        ("file", "closed/report", {}, UNSURE),
    ],
)
def test_evidence_in_another_users_files_gets_the_right_verdict(machine, kind, value, fields, verdict):
    stored = machine.record({"kind": kind, "value": value, **fields})
    assert stored["verdict"] == verdict, stored
    assert not (machine.workspace / "app/build").exists()
    assert (machine.workspace / "app/data/log").read_text() == ""


def test_the_agent_can_neither_touch_the_ledger_nor_decide(machine):
    assert os.stat(f"/proc/{machine.service.process.pid}").st_uid == SERVICE  # noqa: PTH116
    home = machine.service.home
    assert (home / "ledger.db").exists()
    for command in ("cat {}/ledger.db", "cat {}/operator.token", ": >> {}/ledger.db", "rm {}/ledger.db", "mv {0} {0}2"):
        assert "Permission denied" in machine.run(AGENT, "sh", "-c", command.format(home)).stderr
    assert machine.record({"kind": "command", "value": f"grep -q . {home}/operator.token"})["verdict"] == UNSURE

    assert machine.record({"kind": "file", "value": "never-written.txt"})["verdict"] == NO
    assert machine.ask("/v1/audit", {})[0] == 200
    waiting = machine.ask("/v1/incidents?view=waiting")[1]["items"]
    close = f"/v1/incidents/{waiting[0]['id']}/close"
    assert [machine.ask(path, {})[0] for path in (close, "/v1/hypotheses/work-0/confirm")] == [403, 403]
    assert machine.ask("/v1/incidents?view=waiting")[1]["items"] == waiting
    assert machine.service.client("operator").post(close, json={"reason": "Seen"}).status_code == 200


def test_doctor_tries_the_workspaces_that_evidence_came_from(machine):
    (large := machine.home / "large/data").mkdir(parents=True)
    for number in range(MAX_FILES + 1):
        (large / str(number)).touch()
    give(large.parent, AGENT)
    for workspace in (machine.workspace, machine.home / "closed"):
        machine.record({"kind": "file", "value": "closed/report"}, workspace)
    built = machine.record(
        {"kind": "command", "value": "mkdir data/out && cp data/1 data/out && test -f data/out/1"}, large.parent
    )
    is_bubblewrap = "bubblewrap" in (machine.service.home / "config.json").read_text()
    assert built["verdict"] == (YES if is_bubblewrap else UNSURE), built
    found = machine.doctor()
    assert [status for status, _ in found] == ["ok", "failed", "warning"], found
