"""A Leadline home with a workspace, a clock that tests move, and a chat that they read."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from leadline.plugin import chat
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.operations.agent_tool import call_tool
from leadline.plugin.operations.sender import Sender
from tests.support.repos import Repo

OPERATOR = Sender("telegram", "1001", "ada")
MEMBER = Sender("telegram", "1002")
TESTABLE = {
    "goal": "Ship the export",
    "hypothesis": "Streaming rows keeps the export under a minute",
    "test": "Export a million rows",
    "falsifier": "The export takes over 60 seconds",
    "reviewBy": "in 60 days",
    "nextAction": "Write the exporter",
}


def file(name, **more):
    return {"kind": "file", "value": name, **more}


def action(*evidence, description="Did the work"):
    return {"lastAction": {"description": description, "result": "done", "evidence": list(evidence)}}


class World:
    def __init__(self, folder, **config):
        self.workspace = Path(folder) / "workspace"
        self.workspace.mkdir(exist_ok=True)
        self.home = Path(os.environ["LEADLINE_HOME"])
        self.now, self.sent, self._repo = datetime.now(UTC), [], None
        self.configure(**config)

    def configure(self, **config):
        chat = {"reportChannel": "telegram", "reportTarget": "1001", "operators": ["telegram:1001"]}
        alerts = {"timeZone": "UTC", "digestAt": "off", **config.pop("alerts", {})}
        self.home.mkdir(exist_ok=True)
        (self.home / "config.json").write_text(json.dumps({**chat, "alerts": alerts, **config}))
        self.app = open_app(clock=self._tick, workspace=self.workspace)
        self.app.attach_gateway(self)

    def _tick(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def send(self, message):
        self.sent.append(message)

    def wait(self, **span):
        self.now += timedelta(**span)

    @property
    def repo(self):
        self._repo = self._repo or Repo(self.workspace)
        return self._repo

    def write(self, name, text="content"):
        (self.workspace / name).write_text(text)
        os.utime(self.workspace / name, (self.now.timestamp(),) * 2)
        return file(name)

    def call(self, verb, name=None, data=None, agent=None):
        return call_tool(self.app, {"action": verb, "id": name, "data": data}, self.app.origin(agent=agent))

    def do(self, verb, name="h", agent=None, **data):
        reply = self.call(verb, name, data, agent)
        assert "error" not in reply, reply
        return reply

    def create(self, name="h", **data):
        return self.do("create", name, **{**TESTABLE, **data})

    def update(self, name="h", **data):
        return self.do("update", name, **data)

    def project(self, name="h"):
        return self.do("get", name)["project"]

    def audit(self, **options):
        """The code and severity of every finding but the hints."""
        self.report = self.app.audit(**options)
        return {f.code: f.severity.value for f in self.report.findings if f.severity != "hint"}

    def say(self, words, sender=OPERATOR):
        return chat.answer(self.app, words, sender).text

    def press(self, message, label, sender=OPERATOR):
        data = next(button.data for row in message.buttons for button in row if button.label == label)
        return chat.press(self.app, data, sender)

    def messages(self):
        """What has reached the chat since the last look."""
        self.app.deliver()
        sent, self.sent = self.sent, []
        return sent

    def incidents(self):
        with self.app.ledger.read() as tx:
            return [incident for incident in tx.incidents.live() if incident.is_open]
