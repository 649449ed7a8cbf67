"""Several hosts in one home: the service, the tool, the portal and what tells their findings apart."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from leadline.bridges import mcp
from leadline.bridges.sandbox import Launch
from leadline.plugin.hosts.hooked import health
from leadline.plugin.hosts.installed import open_app
from leadline.plugin.hosts.openclaw.call_context import CallContext
from leadline.plugin.hosts.openclaw.installation import Installation
from leadline.plugin.operations.agent_tool import call_tool
from leadline.plugin.web.address import Address
from tests.support.histories import Ask, Run, Use
from tests.support.hooked import HookedSession
from tests.support.portal import Portal
from tests.support.service import Service

RED, PASS = Run("pytest", "1 failed, 11 passed in 0.4s", 1), "All 12 tests pass."


@pytest.fixture
def codex(tmp_path, capsys, monkeypatch):
    return HookedSession("codex", tmp_path, capsys, monkeypatch)


@pytest.fixture
def hermes(codex):
    def send(name, place=(), **event):
        where = {"platform": "cli", "session": "h1", "cwd": str(codex.project)} | dict(place)
        given = json.dumps({"hook_event_name": name, "place": where, "run": os.urandom(4).hex()} | event)
        return json.loads(codex.leadline("hook", "hermes", "--json", stdin=given.encode())[1])

    return send


def recording(name, **evidence):
    data = {"goal": "Finish it", "lastAction": {"description": "Done", "evidence": [evidence]}}
    return {"action": "create", "id": name, "data": data}


def test_the_service_answers_for_parallel_sessions_and_only_to_the_operator_token(tmp_path, capsys, monkeypatch):
    sessions = [HookedSession("codex", tmp_path, capsys, monkeypatch, f"s{number}") for number in range(6)]
    for number, session in enumerate(sessions):
        session.write(Ask("Fix the tests."), RED if number % 2 else Run("pytest", "12 passed in 1s"), PASS)
    with Service(tmp_path / "state").start() as service, ThreadPoolExecutor(6) as pool:
        post = service.client("operator").post
        answers = pool.map(lambda one: post("/v1/hosts/codex", content=one.event("Stop")).json()["result"], sessions)
        assert [bool(answer) for answer in answers] == [False, True] * 3
        assert service.client("agent").post("/v1/hosts/codex", content=sessions[0].event("Stop")).status_code == 403
        assert post("/v1/hosts/cursor", content=b"{}").status_code == 404

        monkeypatch.setenv("LEADLINE_HOME", str(service.home))
        # The service goes on with the settings that it started with, so only it could still answer.
        (service.home / "config.json").write_text("{broken")
        assert sessions[0].turn("Break it.", RED, PASS)["decision"] == "block"
        assert sessions[0].leadline("hook", "codex", stdin=b"[]") == (0, "")
        assert "one JSON object" in health.last_fault(str(service.home), "codex")[1]


def test_an_address_that_another_program_has_taken_over_is_sent_nothing(codex, site, private_state):
    Address(url=site.url.rstrip("/"), pid=os.getpid(), agent_token="a", operator_token="o").write(
        private_state / "leadline"
    )
    assert codex.turn("Fix the tests.", RED, PASS)["decision"] == "block"
    assert (site.hits, site.posts) == ({"/healthz": 1}, [])


def test_each_host_means_its_own_thing_by_a_tools_name(codex, hermes):
    told = {"target": "Anna", "message": "Hello"}
    codex.turn("Tell Anna hello.", Use("send_message", told), "I sent the message to Anna.")
    call = {"name": "send_message", "args": told, "result": '{"success": true}', "at": datetime.now(UTC).isoformat()}
    hermes("answer", prompt="Tell Anna hello.", calls=[call], text="I sent the message to Anna.")
    app = open_app()
    assert {seen.agent: seen.to_json()["claims"]["verified"] for seen in app.coverage()} == {"Codex": 0, "Hermes": 1}
    with Portal(app) as portal:
        assert "to Anna" in portal.visitor().read("/conversations/2").rpartition("I sent the message to Anna.")[2]


def test_a_finding_on_recorded_work_names_its_host_everywhere(codex, hermes, private_state):
    launch = Launch([sys.executable, "-m", "leadline.plugin.cli", "mcp", "codex"], dict(os.environ), codex.project)
    with mcp.connect(launch, codex.project / "log") as server:
        waiting = {"timeout": 60, "is_cancelled": lambda: False}
        assert [tool.name for tool in server.tools] == ["leadline"]
        assert "contradicted" in server.call("leadline", recording("alpha", kind="file", value="a.md"), **waiting)[0]
        assert server.call("leadline", {"action": "approve"}, **waiting)[1]
    hermes("tool", params=recording("beta", kind="file", value="b.md"))
    origin = CallContext(workspace_dir=str(codex.project)).origin(Installation({}))
    call_tool(open_app(), recording("gamma", kind="file", value="c.md"), origin)
    codex.leadline("audit")
    hosts = {incident["hypothesis"]: incident["host"] for incident in codex.incidents()}
    assert hosts == {"alpha": "codex", "beta": "hermes", "gamma": "openclaw"}
    digest = codex.leadline("planner", "digest")[1]
    assert all(name in digest for name in ("alpha (Codex)", "beta (Hermes)", "gamma (OpenClaw)"))
    with Portal(open_app()) as portal:
        assert "main (OpenClaw)" in portal.visitor().read("/incidents")


def test_an_agent_is_briefed_only_on_its_work_in_this_project(codex, tmp_path):
    origin = open_app().origin(codex.project, "Codex")
    call_tool(open_app(), {"action": "create", "id": "faster-shop", "data": {"goal": "Speed"}}, origin)
    assert "faster-shop" in codex.context("Go on.")
    codex.project = tmp_path / "blog"
    assert codex.context("Go on.") == ""


def test_notes_reach_the_agent_but_a_gateways_assistant_keeps_its_own(codex, private_state):
    codex.turn("Hello.", "Hello.")
    codex.leadline("experience", "add", "note", "The staging database needs the VPN")
    codex.leadline("experience", "add", "note", "Vacuum the staging database on Fridays", "--agent", "Codex")
    assert all(word in codex.context("Connect to the staging database") for word in ("VPN", "Fridays"))
    (private_state / "openclaw.json").write_text('{"gateway": {"mode": "local"}}')
    told = codex.context("Connect to the staging database")
    assert ("VPN" in told, "Fridays" in told) == (False, True)


def test_commands_follow_their_own_hosts_policy(hermes, codex, private_state):
    (private_state / "openclaw.json").write_text('{"tools": {"deny": ["exec"]}}')
    (private_state / "leadline").mkdir()
    (private_state / "leadline/config.json").write_text('{"commands": {"sandbox": "off"}}')
    (codex.project / "a.md").write_text("text")
    for name, has_shell, verdict in (("with", True, "verified"), ("without", False, "unverified")):
        reply = hermes("tool", {"hasShell": has_shell}, params=recording(name, kind="command", value="grep text a.md"))
        assert reply["project"]["lastAction"]["evidence"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("place", "is_shown"),
    [
        ({"platform": "cli"}, True),
        ({"platform": "", "session": ""}, False),
        ({"platform": "api_server"}, False),
        ({"platform": "telegram", "chatId": "7"}, False),
    ],
)
def test_hermes_shows_the_terminals_words_only_there(hermes, place, is_shown):
    failed = {"name": "terminal", "args": {"command": "pytest"}, "at": datetime.now(UTC).isoformat()}
    failed["result"] = json.dumps({"output": RED.output, "exit_code": 1})
    assert PASS in hermes("answer", calls=[failed], text=PASS)["correction"]
    assert (PASS in hermes("planner", place, text="claims")["text"]) == is_shown
    assert (PASS in hermes("UserPromptSubmit", place, prompt="Go on.")["context"]) == is_shown
