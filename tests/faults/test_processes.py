"""Processes that write together, and processes that are killed."""

import json
import subprocess
import sys
from pathlib import Path

WRITER = """
import sys
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations.agent_tool import call_tool

me, app = sys.argv[1], open_app()
print(flush=True)
sys.stdin.read()
call = lambda verb, name, **data: call_tool(app, {"action": verb, "id": name, "data": data}, app.origin())
print(call("create", "shared", goal="g").get("created", False))
for n in range(8):
    assert call("create", f"w{me}-{n}", goal="g")["created"]
    assert call("update", "shared", log=f"w{me}-{n}")["updated"]
app.audit()
"""


def test_eight_writers_on_a_new_home_lose_nothing(world, leadline):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(number)], **pipes) for number in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert sorted(writer.stdout.read().strip() for writer in writers) == ["False"] * 7 + ["True"]
    assert [writer.wait() for writer in writers] == [0] * 8
    names = sorted(f"w{writer}-{n}" for writer in range(8) for n in range(8))
    assert sorted(entry["action"] for entry in leadline("get", "--id", "shared")[1]["project"]["log"]) == names
    assert sorted(project["id"] for project in leadline("list")[1]["projects"]) == ["shared", *names]
    assert leadline("ledger", "verify")[1]["ok"]


def test_kills_at_random_moments_lose_nothing():
    script = Path(__file__).parents[2] / "benchmarks/faults.py"
    done = subprocess.run([sys.executable, script, "--kills", "16"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["problems"] == []
