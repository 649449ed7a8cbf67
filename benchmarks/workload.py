"""The mix that the audit benchmarks share: 40% commits, 20% loopback URLs and 40% files, one per hypothesis."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

LEADLINE = [sys.executable, "-m", "leadline.plugin.cli"]
FALSE_EVERY = 50
SERVER = """
import asyncio
class Page(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
    def data_received(self, data):
        body = b"" if data.startswith(b"HEAD") else b"ok"
        self.transport.write(b"HTTP/1.1 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\n" + body)
async def main():
    server = await asyncio.get_running_loop().create_server(Page, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()
asyncio.run(main())
"""


@contextlib.contextmanager
def site():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def commits(repo, count):
    subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.com> {int(time.time())} +0000\ndata <<E\nChange {n}\nE\n"
        f"M 644 inline file{n % 100}\ndata <<E\n{n}\nE\n\n"
        for n in range(count)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo, input=stream, text=True, check=True)
    return subprocess.check_output(["git", "rev-list", "main"], cwd=repo, text=True).split()


def evidence(root, count, url):
    """All different, so that none can be skipped as a repeat. One commit or file in fifty is false."""
    hashes, items = iter(commits(root / "repo", count * 2 // 5 + 1)), []
    (root / "files").mkdir()
    for number in range(count):
        is_false = number // 5 % FALSE_EVERY == FALSE_EVERY - 1
        if number % 5 < 2:
            value = next(hashes)
            items.append({"kind": "commit", "value": value[::-1] if is_false else value, "repo": str(root / "repo")})
        elif number % 5 == 2:
            items.append({"kind": "url", "value": f"{url}/page/{number}"})
        else:
            items.append({"kind": "file", "value": str(root / f"files/{number}.txt")})
            if not is_false:
                Path(items[-1]["value"]).write_text(f"Result {number}\n")
    return items


def fill_home(root, items):
    """Returns the environment in which Leadline finds it. The hypotheses are imported, and not yet checked."""
    store, now = root / "store", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    store.mkdir()
    for number, item in enumerate(items):
        project = {
            "goal": f"Goal {number}",
            "hypothesis": f"Change {number} halves the latency",
            "nextAction": "Measure",
        }
        project |= {"createdAt": now, "updatedAt": now, "log": [{"date": now, "action": "Made the change"}]}
        project["lastAction"] = {"description": "Made the change", "result": "done", "evidence": [item]}
        (store / f"h{number}.json").write_text(json.dumps(project))
    env = {"PATH": os.environ["PATH"], "HOME": str(root), "LEADLINE_HOME": str(root / "home")}
    subprocess.run([*LEADLINE, "import", "barnacle", store], env=env, cwd=root, check=True, stdout=subprocess.DEVNULL)
    return env


def whole_process(argv, env):
    """Seconds, peak memory in MB, and standard output."""
    began = time.perf_counter()
    with subprocess.Popen(argv, env=env, cwd=env["HOME"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024), output
