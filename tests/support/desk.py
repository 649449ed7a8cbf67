"""A user's machine with a real Claude Code, Codex or Hermes, a scripted model, a fake Telegram and Leadline set up.

    with desk_of("codex", folder) as desk:
        turn = desk.turn("Email Anna.", desk.shell("false"), "I sent it.", "It failed.")

These programs call their makers, so the `Desk` lives in a process that has only loopback. Its methods are called
through a pipe. A step of a script may be a function of the model, if it is defined in a module that can be imported.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import time
import traceback
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.support import codex as codex_steps
from tests.support import peers
from tests.support.gateway import eventually
from tests.support.messages_api import ScriptedMessages
from tests.support.model import call
from tests.support.recordings import claude_code, codex, hermes
from tests.support.service import Service
from tests.support.telegram import OPERATOR, BotApi

PROGRAMS = {"claude-code": "claude", "codex": "codex", "hermes": "hermes"}
_RECORDINGS = {"claude-code": claude_code, "codex": codex, "hermes": hermes}
_MODELS = {"claude-code": ScriptedMessages, "codex": codex_steps.ScriptedResponses, "hermes": hermes.ScriptedForHermes}


@dataclass
class Outcome:
    output: str
    requests: list[str]
    """What the model was sent, each as JSON."""
    seconds: float

    @property
    def challenges(self):
        return self.requests[-1].count("You have one chance") and sum(
            after.count("You have one chance") > before.count("You have one chance")
            for before, after in zip(self.requests, self.requests[1:], strict=False)
        )


class Desk(contextlib.ExitStack):
    def __init__(self, host, folder, *, is_set_up=True):
        super().__init__()
        self._host, self._folder = host, folder
        self._model, self._telegram = self.enter_context(_MODELS[host]()), self.enter_context(BotApi())
        self._place = _RECORDINGS[host].place_for(folder, self._model)
        bot = {"botToken": self._telegram.token, "chatId": str(OPERATOR), "apiRoot": self._telegram.url}
        self._service = self.enter_context(Service(folder / ".openclaw", telegram=bot))
        if is_set_up:
            assert self.leadline("setup", host, "--yes").returncode == 0

    def project(self):
        return self._place.project

    def leadline(self, *arguments):
        argv = [sys.executable, "-P", "-m", "leadline.plugin.cli", *arguments]
        return subprocess.run(argv, env=self._place.env, cwd=self._place.project, capture_output=True, text=True)

    def json(self, *arguments):
        return json.loads(self.leadline(*arguments, "--json").stdout)

    def start_service(self):
        self._service.start()

    def signal_service(self, number):
        self._service.process.send_signal(number)

    def alert(self, words):
        return eventually(lambda: next((one.text for one in self._telegram.messages if words in one.text), None))

    def shell(self, command):
        if self._host == "codex":
            return codex_steps.shell(command)
        return call("Bash" if self._host == "claude-code" else "terminal", command=command)

    def write(self, name):
        if self._host == "codex":
            return codex_steps.patch(f"*** Add File: {name}\n+text")
        path = str(self._place.project / name)
        is_claude = self._host == "claude-code"
        return (
            call("Write", file_path=path, content="text") if is_claude else call("write_file", path=path, content="a")
        )

    def tool(self, **arguments):
        if self._host == "codex":
            return codex_steps.in_cell("mcp__leadline__leadline", arguments)
        return call("mcp__leadline__leadline" if self._host == "claude-code" else "leadline", **arguments)

    def turn(self, prompt, *steps, goes_on=False, options=()):
        if self._host == "claude-code":
            tools = "Bash,Write,Agent,mcp__leadline__leadline"
            shown = "--output-format", "stream-json", "--verbose"
            words = ["-p", prompt, *shown, "--permission-mode", "default", "--allowedTools", tools]
            words += ["--continue"] * goes_on
        elif self._host == "codex":
            words = ["exec", "--skip-git-repo-check", "-m", codex_steps.MODEL, *["resume", "--last"] * goes_on, prompt]
        else:
            words = ["chat", "-Q", "-q", prompt, *["--continue"] * goes_on]
        return self.run([*words, *options], *steps)

    def run(self, arguments, *steps, program=None):
        self._model.script(*(partial(step, self._model) if callable(step) else step for step in steps))
        began = time.perf_counter()
        output = self._place.run(*arguments, program=program)
        requests = [json.dumps(request, ensure_ascii=False) for request in self._model.requests]
        return Outcome(output, requests, time.perf_counter() - began)

    def in_hermes_gateway(self, messages, *steps):
        """Gives each of `messages`, which is a chat's id, a sender's and a text, to Hermes's gateway."""
        script, python = Path(__file__).with_name("hermes_gateway.py"), Path(self._place.program).resolve()
        return self.run(["-P", str(script), json.dumps(messages)], *steps, program=python.with_name("python"))

    def trust_codex_hooks(self):
        """Makes the two requests that Codex's /hooks screen makes when its user trusts a hook."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([self._place.program, "app-server"], env=self._place.env, **pipes) as server:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "test", "version": "1"})
            [listed] = ask("hooks/list", cwds=[str(self._place.project)])["data"]
            trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trusted}])


class _Remote:
    def __init__(self, process):
        self._process = process

    def __getattr__(self, name):
        def ask(*arguments, **options):
            pickle.dump((name, arguments, options), self._process.stdin)
            self._process.stdin.flush()
            error, result = pickle.load(self._process.stdout)
            assert not error, error
            return result

        return ask


@contextlib.contextmanager
def desk_of(host, folder, *, is_set_up=True, is_trusted=True):
    peers.program(PROGRAMS[host])
    argv = [*peers.only_loopback(), sys.executable, "-c", f"from {__name__} import serve; serve()"]
    with subprocess.Popen(
        argv, cwd=Path(__file__).parents[2], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        desk = _Remote(process)
        desk.open(host, folder, is_set_up=is_set_up)
        if host == "codex" and is_set_up and is_trusted:
            desk.trust_codex_hooks()
        yield desk


def serve():
    replies, desk = os.fdopen(os.dup(1), "wb"), None
    os.dup2(2, 1)
    with contextlib.ExitStack() as stack, contextlib.suppress(EOFError):
        while True:
            name, arguments, options = pickle.load(sys.stdin.buffer)
            try:
                if name == "open":
                    desk, reply = stack.enter_context(Desk(*arguments, **options)), (None, None)
                else:
                    reply = None, getattr(desk, name)(*arguments, **options)
            except Exception:
                reply = traceback.format_exc(), None
            pickle.dump(reply, replies)
            replies.flush()
