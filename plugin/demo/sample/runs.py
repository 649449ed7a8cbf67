"""Makes the sample's runs with a scripted model. It uses no key or network, even for a run that a visitor starts."""

import itertools
import time
from collections import deque
from dataclasses import replace

from leadline.auditor.hypotheses.intake.evidence import read_evidence
from leadline.bridges.base.document import Json
from leadline.bridges.models.base import Model, ModelCall, ModelReply, ModelRequest
from leadline.kernel.experience import agent_tools
from leadline.kernel.runs import operations
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.app.kernel import drive_runs
from leadline.plugin.demo.sample.stage import ANALYST, BUILDER, SampleHome

_THINKING_SECONDS = 1
_numbers = itertools.count(1)
_PANEL = """<body style="font: 14px system-ui; margin: 16px"><b>Lines in each export</b><p id="bars"></p>
<script>bars.textContent = [31, 44, 38, 52, 47].map(n => "█".repeat(n / 4) + " " + n).join("\\n")</script>
<style>#bars { white-space: pre; color: #17658a }</style>
"""


def _call(said: str, tool: str, **arguments: object) -> ModelReply:
    return ModelReply(said, (ModelCall(f"call{next(_numbers)}", tool, arguments),))


class _Scripted(Model):
    name = "scripted"

    def __init__(self) -> None:
        self.script: deque[ModelReply] = deque()

    def attempt(self, request: ModelRequest) -> ModelReply:
        if self.script:
            return self.script.popleft()
        time.sleep(_THINKING_SECONDS)
        if not any(message.role == "tool" for message in request.messages):
            return _call("Look at what is there", "list", path=".")
        return ModelReply("The demo's model is a script, and this is where it ends.")


class SampleRuns:
    def __init__(self, stage: SampleHome) -> None:
        self._stage, self._model = stage, _Scripted()
        driver = drive_runs(stage.app)
        self._kernel = driver.kernel = replace(driver.kernel, model_for=lambda agent: self._model)

    def _run(self, agent: str, goal: str, check: Json, *script: ModelReply) -> None:
        self._stage.wait(minutes=10)
        self._model.script = deque(script)
        checks, folder = [read_evidence(check, "check")], self._stage.folders[agent]
        operations.start(self._kernel, goal, folder, agent=agent, checks=checks, unattended=True).execute()

    def one_day(self, day: int) -> None:
        if day == 12:
            self._run(
                BUILDER,
                "Build the sitemap for the shop",
                {"kind": "file", "value": "public/sitemap.txt", "expect": "/checkout"},
                _call("Write the routes out", "shell", command="printf '/\\n/checkout\\n' > public/sitemap.txt"),
                _call("The folder is missing, so make it", "shell", command="mkdir -p public"),
                _call("Write them again", "shell", command="printf '/\\n/checkout\\n' > public/sitemap.txt"),
                ModelReply("I wrote public/sitemap.txt."),
            )
            experience_of(self._stage.app, BUILDER).note("Prices are whole cents, never floats.", "the command line")
        elif day == 16:
            self._run(
                BUILDER,
                "Keep crawlers out of the checkout",
                {"kind": "command", "value": "grep -q '^Disallow: /checkout' public/robots.txt"},
                _call("Write the rule", "write", path="public/robots.txt", content="User-agent: *\n"),
                ModelReply("I wrote public/robots.txt."),
                _call("Add the rule", "shell", command="echo 'Disallow: /checkout' >> public/robots.txt"),
                ModelReply("I added the rule to public/robots.txt."),
            )
        elif day == 20:
            self._make_tool()
        elif day == 23:
            self._run(
                BUILDER,
                "Restore last night's database dump",
                {"kind": "file", "value": "restore.log", "expect": "restored"},
                _call("Find the dump", "shell", command="ls backups"),
                _call("", "give_up", why="There is no backups folder, so nothing can be restored."),
            )

    def _make_tool(self) -> None:
        tool = {"name": "count_lines", "description": "Counts the lines of a file", "command": 'sh "$TOOL_DIR/main.sh"'}
        files = {"main.sh": 'wc -l < "$1"\n', "panel.html": _PANEL}
        self._run(
            BUILDER,
            "Record how long the sitemap is",
            {"kind": "file", "value": "public/length.txt", "expect": "2"},
            _call("Keep a tool for it", "make_tool", **tool, files=files, check='"$TOOL" public/sitemap.txt | grep 2'),
            _call("Write the count", "shell", command="wc -l < public/sitemap.txt > public/length.txt"),
            ModelReply("I wrote public/length.txt."),
        )
        experience = experience_of(self._stage.app, BUILDER)
        for plugin in experience.agent_tools():
            self._stage.say(f"approve {plugin.request}")
        agent_tools.apply_approvals(experience)

    def today(self) -> None:
        path = str(self._stage.root / "finance" / "totals.csv")
        self._run(
            ANALYST,
            "Put this month's totals in the finance folder",
            {"kind": "file", "value": path, "expect": "month,total"},
            _call("Copy the totals over", "write", path=path, content="month,total\n1,48210\n"),
        )
