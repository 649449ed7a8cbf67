"""How quickly a running service answers with many hypotheses, idle and during an audit, and its idle memory.

The baseline is /healthz on the same connection. Usage: python benchmarks/service.py [SIZE]
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import httpx
from workload import LEADLINE, evidence, fill_home, site, whole_process

ROUNDS = 100
RUN = {"details": {"exitCode": 0, "aggregated": "test_a.py ....\n" * 100 + "400 passed in 1.20s"}}
ADMIN = {"channel": "webchat", "scopes": ["operator.admin"]}
_numbers = itertools.count()


def turn(root):
    """The requests of one short turn, and one /planner."""
    number = next(_numbers)
    context = {"sessionKey": f"agent:main:{number // 20}", "runId": str(number), "workspaceDir": str(root / "repo")}
    events = {
        "before_prompt_build": {"prompt": "Make the export faster"},
        "before_tool_call": {"toolName": "exec", "params": {"command": "bd ready"}},
        "after_tool_call": {
            "toolName": "exec",
            "toolCallId": str(number),
            "params": {"command": "pytest"},
            "result": RUN,
        },
        "before_agent_finalize": {"lastAssistantMessage": "All 400 tests pass.", "toolResultIds": [str(number)]},
        "agent_end": {},
    }
    hooks = [(name, f"/v1/hooks/{name}", {"event": event, "context": context}) for name, event in events.items()]
    return [("/healthz", "/healthz", None), *hooks, ("/planner", "/v1/planner", {"sender": ADMIN})]


def latencies(client, root, more):
    times = {}
    while more():
        for label, path, body in turn(root):
            began = time.perf_counter()
            client.request("GET" if body is None else "POST", path, json=body).raise_for_status()
            times.setdefault(label, []).append((time.perf_counter() - began) * 1000)
    return {label: statistics.quantiles(values, n=20)[-1] for label, values in times.items()}


def measure(root, env):
    with subprocess.Popen(
        [*LEADLINE, "serve", "--port", "0", "--json"], env=env, cwd=root, stdout=subprocess.PIPE
    ) as service:
        try:
            url = json.loads(service.stdout.readline())["url"]
            headers = {"authorization": f"Bearer {(root / 'home/operator.token').read_text().strip()}"}
            client, other = (
                httpx.Client(base_url=url, headers=headers, timeout=600, trust_env=False) for _ in range(2)
            )
            other.post("/v1/audit").raise_for_status()
            rounds = iter(range(ROUNDS))
            idle = latencies(client, root, lambda: next(rounds, None) is not None)
            audit = threading.Thread(target=other.post, args=("/v1/audit",))
            audit.start()
            busy = latencies(client, root, audit.is_alive)
            memory = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(service.pid)])) / 1024
        finally:
            service.terminate()
    print(f"{'p95':<24}{'idle':>16}{'during an audit':>18}")
    for label in idle:
        cells = (f"{times[label]:6.1f} ms {times[label] / times['/healthz']:4.1f}x" for times in (idle, busy))
        print(f"{label:<24} {'   '.join(cells)}")
    print(f"memory afterwards       {memory:.0f} MB")


def start_up(root, env):
    bare, listing = (
        statistics.median(whole_process(argv, env | {"LEADLINE_HOME": str(root / "empty")})[0] for _ in range(11))
        for argv in ([sys.executable, "-c", "pass"], [*LEADLINE, "list"])
    )
    print(f"leadline list starts in {listing:.2f} s, {listing / bare:.0f}x a bare Python")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, site() as address:
        folder = Path(scratch)
        environment = fill_home(folder, evidence(folder, int(next(iter(sys.argv[1:]), 10_000)), address))
        measure(folder, environment)
        start_up(folder, environment)
