"""Real Beads trackers: the real `bd`, on one database server per test process.

beads = Beads(tmp_path / "project")
task = beads.create("Write the parser", "--labels=hyp:H-1")
beads.bd("close", task, "--reason=Done")
"""

import atexit
import functools
import itertools
import json
import os
import subprocess
from pathlib import Path

from tests.support.dolt import DoltStandIn
from tests.support.peers import program
from tests.support.repos import Repo

_databases = itertools.count(1)
_ENVIRONMENT = {
    "BEADS_DOLT_AUTO_START": "0", "BD_DISABLE_METRICS": "1", "BEADS_ACTOR": "agent",
    "GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
}  # fmt: skip


@functools.cache
def _server():
    server = DoltStandIn()
    atexit.register(server.stop)
    return server


def record(task_id, *, waits_for=(), parent=None, **fields):
    """One task as bd exports and imports it."""
    edges = [(other, "blocks") for other in waits_for] + ([(parent, "parent-child")] if parent else [])
    return {
        "id": task_id, "title": f"Task {task_id}", "status": "open", "priority": 2, "issue_type": "task",
        "created_at": "2026-01-05T10:00:00Z", "updated_at": "2026-01-05T10:00:00Z",
        "dependencies": [{"issue_id": task_id, "depends_on_id": other, "type": kind} for other, kind in edges],
        **fields,
    }  # fmt: skip


def write_export(folder, records):
    """A `.beads/issues.jsonl`, which needs no bd. A string is written as it is."""
    path = Path(folder) / ".beads" / "issues.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in records))
    return path


class Beads:
    """A fresh tracker in `folder`, which becomes a git repository if it is none. `bd init` adds a commit."""

    def __init__(self, folder, prefix="demo"):
        self.folder, self.prefix, self._bd = Path(folder), prefix, program("bd")
        self._numbers = itertools.count(1)
        self.repo = Repo(self.folder, init=not (self.folder / ".git").exists())
        server, database = _server(), f"tracker{next(_databases)}"
        server.create_database(database)
        address = ("--server-host=127.0.0.1", f"--server-port={server.port}", f"--database={database}")
        self.bd("init", "--quiet", f"--prefix={prefix}", "--skip-hooks", "--skip-agents", *address)

    def bd(self, *words):
        """Its standard output. Fails the test if bd fails."""
        argv, env = [self._bd, *map(str, words)], os.environ | _ENVIRONMENT
        done = subprocess.run(argv, cwd=self.folder, env=env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def create(self, title, *flags):
        return json.loads(self.bd("create", f"--title={title}", "--json", *flags))["id"]

    def show(self, task_id):
        return json.loads(self.bd("show", task_id, "--json"))[0]

    def load(self, records):
        """Import `record`s with one call, and return their ids."""
        source = self.folder / ".beads" / "load.jsonl"
        source.write_text("".join(json.dumps(row) + "\n" for row in records))
        self.bd("import", source)
        source.unlink()
        return [row["id"] for row in records]

    def create_many(self, count=60, **fields):
        return self.load([record(f"{self.prefix}-n{next(self._numbers):03}", **fields) for _ in range(count)])
