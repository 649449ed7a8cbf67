"""A scratch home with two agents, and a clock that starts four weeks ago."""

import os
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from leadline.bridges.base.clock import stamp, system_clock
from leadline.bridges.base.document import Json
from leadline.bridges.channels.channel import Message
from leadline.bridges.git.command import git
from leadline.plugin.app.app import App
from leadline.plugin.app.config import Config
from leadline.plugin.chat.commands import answer
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.operations import agent_tool
from leadline.plugin.operations.sender import Sender

DAYS = 28
BUILDER, ANALYST = "builder", "analyst"
_GIT_SETTINGS = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false")


class SampleHome:
    def __init__(self, root: Path) -> None:
        self.root, self.folders = root, {BUILDER: root / "shop", ANALYST: root / "reports"}
        self._behind = timedelta(days=DAYS)
        for folder in (root / "home", *self.folders.values()):
            folder.mkdir()
        settings = {
            **{"reportChannel": "demo", "reportTarget": "operator", "operators": ["demo:operator"]},
            # The only commands are the sample's own, and they should run where no sandbox works.
            **{"commands": {"sandbox": "off"}, "gate": {"mode": "correct"}, "auditIntervalMinutes": 24 * 60},
        }
        self.app = App(root / "home", Config.model_validate(settings), Installation({}), self.now)
        self.app.auditor = replace(self.app.auditor, agents=self.folders)
        self.app.attach_gateway(self)
        self.git("init", "--quiet", "--initial-branch=main")

    def now(self) -> datetime:
        return system_clock() - self._behind

    def go_to(self, **ago: float) -> None:
        self._behind = timedelta(**ago)

    def wait(self, **span: float) -> None:
        self._behind = max(timedelta(0), self._behind - timedelta(**span))

    def send(self, message: Message) -> None:
        """Discards an alert, in place of the operator's chat."""

    def git(self, *arguments: str) -> str:
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), stamp(self.now()))
        return git(self.folders[BUILDER], *_GIT_SETTINGS, *arguments, env=dates).strip()

    def write(self, agent: str, name: str, text: str) -> Json:
        """Writes a file and returns it as evidence."""
        path = self.folders[agent] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (self.now().timestamp(),) * 2)
        return {"kind": "file", "value": name}

    def commit(self, message: str, name: str | None = None) -> Json:
        """Commits everything and returns the commit as evidence."""
        if name:
            self.write(BUILDER, name, f'"""{message}."""\n\nSTEP = {message!r}\n')
        self.git("add", "--all")
        self.git("commit", "--quiet", "-m", message)
        return {"kind": "commit", "value": self.git("rev-parse", "HEAD")[:10]} | ({"touches": [name]} if name else {})

    def call(self, agent: str, name: str, data: Json) -> agent_tool.ToolRequest:
        self.wait(minutes=7)
        return agent_tool.ToolRequest(self.app, self.app.origin(self.folders[agent], agent), name, data, wait=60)

    def report(self, agent: str, name: str, claim: str, evidence: Json) -> None:
        action = {"description": claim, "result": "done", "evidence": [evidence]}
        agent_tool.update(self.call(agent, name, {"lastAction": action}))

    def say(self, words: str) -> None:
        answer(self.app, words, Sender("demo", "operator"))
