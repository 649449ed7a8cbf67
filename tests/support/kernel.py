"""A kernel in a temporary home, with a scripted model over HTTP."""

import json
from dataclasses import replace

import pytest

from leadline.auditor.hypotheses.intake.evidence import read_evidence
from leadline.bridges import sandbox
from leadline.bridges.models.providers import Provider
from leadline.kernel.runs import operations
from leadline.kernel.state.settings import Budget
from leadline.plugin import chat
from leadline.plugin.app.config import leadline_home
from leadline.plugin.app.kernel import kernel_of, providers_of
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.operations.sender import Sender
from tests.support.model import ScriptedModel, call, text_of
from tests.support.peers import absent
from tests.support.repos import Repo

OPERATOR = Sender("telegram", "7")
HELLO = {"kind": "file", "value": "out.txt", "expect": "hello"}


def shell(command, **more):
    return call("shell", command=command, **more)


def write(path, content):
    return call("write", path=path, content=content)


def plan(*checks):
    return call("plan", steps=["Write it"], checks=list(checks))


class Rig:
    def __init__(self, workspace, model):
        self.workspace, self.model = workspace, model
        self.configure()
        self.use()

    def configure(self, clock=None, **config):
        home = leadline_home(Installation({}))
        home.mkdir(exist_ok=True)
        (home / "config.json").write_text(json.dumps({"operators": ["telegram:7"]} | config))
        self.app = open_app(**({"clock": clock} if clock else {}))
        self.kernel = kernel_of(self.app)

    def use(self, **fields):
        providers = providers_of(self.app)
        providers.add(Provider(**{"name": "local", "host": self.model.url, "model": "scripted"} | fields))
        providers.use("local")

    def put(self, files):
        Repo(self.workspace, init=False).write(files)

    def extend(self, **parts):
        self.kernel = replace(self.kernel, extensions=replace(self.kernel.extensions, **parts))

    def start(self, *script, goal="Put hello in out.txt", checks=(HELLO,), budget=None, **options):
        self.model.script(*script)
        evidence = [read_evidence(check, "check") for check in checks]
        return operations.start(
            self.kernel, goal, self.workspace, checks=evidence, budget=budget and Budget(**budget), **options
        )

    def run(self, *script, watcher=None, **options):
        return self.start(*script, **options).execute(watcher)

    def resume(self, run, *script, guidance=""):
        self.model.script(*script)
        return operations.resume(self.kernel, run.id, guidance).execute()

    def calls(self, run):
        return [step for step in operations.steps(self.kernel, run.id) if step.kind == "tool"]

    def results(self, *script, **options):
        """What each of these calls gave back."""
        return [step.result for step in self.calls(self.run(*script, "That is all.", **{"checks": ()} | options))]

    def prompt(self, number=-1):
        return "\n".join(text_of(message) for message in self.model.requests[number]["messages"])

    def say(self, words, sender=OPERATOR):
        return chat.answer(self.app, words, sender).text


@pytest.fixture
def rig(tmp_path):
    if not sandbox.available():
        absent("no sandbox works here")
    (workspace := tmp_path / "work").mkdir()
    with ScriptedModel() as model:
        yield Rig(workspace, model)
