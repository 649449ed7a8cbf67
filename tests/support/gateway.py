"""A real OpenClaw gateway on loopback, with a scripted model and a fake Telegram.

A start takes half a minute and a gigabyte, so share one between the tests of a module and mark that module with
`pytestmark = GATEWAY_MARKS`.
"""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest
from websockets.sync.client import connect

from tests.support import peers
from tests.support.model import NAME, ScriptedModel, text_of
from tests.support.telegram import OPERATOR, BotApi

MEMBER = 1002
"""May talk to the bot, but is no owner."""
GATEWAY_MARKS = [pytest.mark.slow, pytest.mark.xdist_group("gateway")]
_OFFLINE = {
    "OPENCLAW_OFFLINE": "1",
    "OPENCLAW_DISABLE_BONJOUR": "1",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "OPENCLAW_NO_RESPAWN": "1",
    "OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
    "DO_NOT_TRACK": "1",
    "NO_COLOR": "1",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(look, timeout=30):
    """The first true result of `look`."""
    deadline = time.monotonic() + timeout
    while not (found := look()):
        assert time.monotonic() < deadline, f"still not so after {timeout} s"
        time.sleep(0.1)
    return found


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Gateway(contextlib.ExitStack):
    """Change `config`, call `write_config`, install what is needed, then `start`."""

    def __init__(self, folder):
        super().__init__()
        self.program = peers.program("openclaw")
        self.folder, self.state = folder, folder / "state"
        self.workspace, self.home = self.state / "workspace", self.state / "leadline"
        for path in (self.workspace, folder / "user", folder / "tmp"):
            path.mkdir(parents=True)
        self.env = _OFFLINE | {"PATH": os.environ["PATH"], "HOME": str(folder / "user"), "TMPDIR": str(folder / "tmp")}
        self.env["OPENCLAW_STATE_DIR"] = str(self.state)
        self.port, self.token = free_port(), secrets.token_hex(16)
        self.model, self.telegram = self.enter_context(ScriptedModel()), self.enter_context(BotApi())
        self.config = self._first_config()

    def _first_config(self):
        model = {"id": NAME, "name": NAME, "contextWindow": 128_000, "maxTokens": 4096}
        provider = {"baseUrl": self.model.url, "apiKey": "unused", "api": "openai-completions", "models": [model]}
        auth = {"mode": "token", "token": self.token}
        telegram = {"enabled": True, "botToken": self.telegram.token, "apiRoot": self.telegram.url}
        agent = {"model": {"primary": f"local/{NAME}"}, "skipBootstrap": True, "heartbeat": {"every": "0m"}}
        return {
            "gateway": {"mode": "local", "bind": "loopback", "port": self.port, "auth": auth}
            | {"controlUi": {"enabled": False}},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.folder / "openclaw.log")},
            "skills": {"workshop": {"autonomous": {"mode": "off"}}},
            "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"local": provider}},
            "agents": {"defaults": agent | {"compaction": {"mode": "default", "keepRecentTokens": 1}}},
            "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}},
            "channels": {"telegram": telegram | {"dmPolicy": "allowlist", "allowFrom": [str(OPERATOR), str(MEMBER)]}},
            "commands": {"ownerAllowFrom": [f"telegram:{OPERATOR}"]},
        }

    def write_config(self):
        (self.state / "openclaw.json").write_text("// Written by a test.\n" + json.dumps(self.config, indent=2))

    def leadline(self, *arguments):
        """Run Leadline's CLI as the gateway's user would, and return its JSON."""
        done = self._run(sys.executable, "-m", "leadline.plugin.cli", *arguments, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def openclaw(self, *arguments):
        return self._run(self.program, *arguments)

    def _run(self, *argv):
        options = {"env": self.env, "cwd": self.folder, "stdin": subprocess.DEVNULL, "timeout": 180}
        return subprocess.run(argv, capture_output=True, text=True, **options)

    def start(self):
        log = self.enter_context((self.folder / "gateway.log").open("a"))
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        argv = [self.program, "gateway", "run"]
        self.process = subprocess.Popen(argv, env=self.env, cwd=self.folder, start_new_session=True, **streams)
        self.callback(self._end, self.process)
        eventually(self._ready, timeout=200)
        eventually(lambda: any(method == "getUpdates" for method, _ in self.telegram.calls), timeout=60)

    def _ready(self):
        assert self.process.poll() is None, self.log()
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False).is_success

    @staticmethod
    def _end(process):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def log(self):
        return (self.folder / "gateway.log").read_text()

    @contextlib.contextmanager
    def _connection(self):
        with connect(f"ws://127.0.0.1:{self.port}", proxy=None, max_size=None, open_timeout=60) as link:
            _receive(link, lambda frame: frame.get("event") == "connect.challenge")
            client = {"id": "gateway-client", "mode": "backend", "version": "0", "platform": sys.platform}
            hello = {"minProtocol": 3, "maxProtocol": 4, "role": "operator", "client": client}
            hello |= {"auth": {"token": self.token}, "scopes": ["operator.admin", "operator.read", "operator.write"]}
            _request(link, "connect", hello)
            yield link

    def rpc(self, method, **params):
        with self._connection() as link:
            return _request(link, method, params)

    def chat(self, text, session="main", agent="main"):
        """Send one message as the web chat does, and return the final answer."""
        run = secrets.token_hex(8)

        def is_last(frame):
            payload = frame.get("payload") or {}
            assert frame.get("ok", True), frame
            ended = payload.get("state") in ("final", "error", "aborted")
            return frame.get("event") == "chat" and payload.get("runId") == run and ended

        with self._connection() as link:
            params = {"sessionKey": f"agent:{agent}:{session}", "message": text, "idempotencyKey": run}
            link.send(json.dumps({"type": "req", "id": run, "method": "chat.send", "params": params}))
            last = _receive(link, is_last)["payload"]
        assert last["state"] == "final", last
        return text_of(last.get("message") or {})

    def invoke(self, tool, session="main", **arguments):
        """Call a tool with no model, and return its reply."""
        body = {"tool": tool, "args": arguments, "sessionKey": f"agent:main:{session}"}
        options = {"headers": {"authorization": f"Bearer {self.token}"}, "timeout": 90, "trust_env": False}
        response = httpx.post(f"http://127.0.0.1:{self.port}/tools/invoke", json=body, **options)
        assert response.is_success, response.text
        return json.loads(text_of(response.json()["result"]))


def _receive(link, wanted):
    deadline = time.monotonic() + 120
    while not wanted(frame := json.loads(link.recv(deadline - time.monotonic()))):
        pass
    return frame


def _request(link, method, params):
    link.send(json.dumps({"type": "req", "id": method, "method": method, "params": params}))
    reply = _receive(link, lambda frame: frame.get("id") == method)
    assert reply["ok"], reply
    return reply["payload"]
