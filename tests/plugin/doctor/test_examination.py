import json
import os
import shutil
import threading
from datetime import UTC, datetime

import pytest

from leadline.bridges import sandbox
from leadline.plugin.doctor.examination import examine
from leadline.plugin.hosts.openclaw import shim_files
from leadline.plugin.hosts.openclaw.config_file import merged
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.setup import plan_setup
from tests.support.conversation import Conversation
from tests.support.service import Service
from tests.support.telegram import BotApi


@pytest.fixture
def change(private_state):
    """Leadline is set up in a gateway that is not running. Call this to lay settings over its config."""
    path = private_state / "openclaw.json"
    path.write_text(json.dumps({"commands": {"ownerAllowFrom": ["telegram:1001"]}}))
    plan_setup(GatewayConfig.load(), private_state / "leadline").apply(datetime.now(UTC))
    return lambda over: path.write_text(json.dumps(merged(json.loads(path.read_text()), over)))


def entry(**settings):
    return {"plugins": {"entries": {"leadline": settings}}}


def problems(status="failed", **options):
    found = [check for check in examine(**{"send_test": False} | options) if check.status == status]
    assert all(check.fix for check in found)
    return {check.name: check.detail for check in found}


def test_after_setup_only_the_stopped_gateway_is_wrong(change):
    assert list(problems()) == ["service"]


@pytest.mark.parametrize(
    ("trap", "name", "words"),
    [
        (entry(hooks={"allowConversationAccess": False}), "hooks", "allowConversationAccess"),
        (entry(enabled=False), "plugin", "enabled"),
        ({"plugins": {"enabled": False}}, "plugin", "plugins.enabled"),
        ({"plugins": {"allow": ["telegram"]}}, "plugin", "plugins.allow"),
        ({"plugins": {"deny": ["leadline"]}}, "plugin", "plugins.deny"),
        ({"tools": {"allow": ["group:fs"]}}, "plugin", "does not get the tool"),
        ({"tools": {"deny": ["group:plugins"]}}, "plugin", "tools.deny"),
        ({"agents": {"defaults": {"sandbox": {"mode": "non-main"}}}}, "plugin", "sandboxed sessions"),
        ({"agents": {"defaults": {"skills": ["weather"]}}}, "plugin", "the skill"),
        ({"plugins": {"load": {"paths": ["/plugins/barnacle/"]}}}, "barnacle", "/planner"),
        (entry(config={"service": {"python": "/gone/python"}}), "python", "cannot start"),
        (entry(config={"service": {"home": "/elsewhere"}}), "home", "/elsewhere"),
        (entry(config={"service": {"path": "/gone"}}), "git", "PATH"),
        (entry(config={"auditIntervalMinuts": 5}), "config", "auditIntervalMinutes"),
        ({"commands": {"ownerAllowFrom": None}}, "alerts", "nowhere"),
        (entry(config={"service": {"url": "http://127.0.0.1:1"}}), "service", "no agentToken"),
    ],
)
def test_each_trap_is_found(change, trap, name, words):
    change(trap)
    assert words in problems()[name]


def test_an_interpreter_without_leadline_is_found(change):
    change(entry(config={"service": {"python": shutil.which("true")}}))
    assert "has no Leadline" in problems()["python"]


def test_a_hard_linked_or_old_shim_is_found(change, tmp_path):
    manifest = shim_files.installed_folder() / "openclaw.plugin.json"
    manifest.write_text("{}")
    assert "not from Leadline" in problems()["shim"]
    os.link(manifest, tmp_path / "link")
    assert "hard-linked" in problems()["shim"]


def test_a_missing_sandbox_is_a_warning(change, monkeypatch):
    monkeypatch.setattr(sandbox, "available", lambda preference: None)
    assert "commands.allow" in problems("warning")["sandbox"]


def test_a_bot_that_shares_the_gateways_token_is_a_warning(change):
    change({"channels": {"telegram": {"botToken": "shared"}}} | entry(config={"telegram": {"botToken": "shared"}}))
    assert "gateway's own" in problems("warning")["alerts"]


def test_a_service_that_no_gateway_is_attached_to_fails_the_test_alert(change, private_state):
    with Service(private_state) as service:
        service.start()
        found = problems(send_test=True)
    assert ("no gateway is attached" in found["service"], "not connected" in found["send-test"]) == (True, True)


def test_with_no_gateway_and_no_service_the_test_alert_goes_through_the_bot(private_state):
    with BotApi() as api:
        (private_state / "leadline").mkdir()
        bot = {"botToken": api.token, "chatId": 1001, "apiRoot": api.url}
        (private_state / "leadline/config.json").write_text(json.dumps({"telegram": bot}))
        assert (problems(send_test=True), len(api.messages)) == ({}, 1)
        api.fail(403)
        assert "blocked" in problems(send_test=True)["send-test"]


def on(model, **more):
    return {"agents": {"defaults": {"model": model, **more}}}


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        (
            on("x/y", models={"x/y": {"agentRuntime": {"id": "claude-cli"}}}),
            "warning",
            "claude-cli",
        ),
        (on({"primary": "x/y"}, models={"x/*": {"agentRuntime": {"id": "copilot"}}}), "warning", "copilot"),
        (on("x/y") | {"models": {"providers": {"x": {"agentRuntime": {"id": "copilot"}}}}}, "warning", "copilot"),
        (on("claude-cli/opus"), "warning", "before it can be checked"),
        ({"agents": {"entries": {"coder": {"runtime": {"type": "acp"}}}}}, "warning", "coder runs outside"),
        (entry(config={"gate": {"mode": "off"}}), "warning", "no reply is checked"),
        (entry(config={"gate": {"mode": "observe"}}), "warning", "only observes"),
    ],
)
def test_a_set_up_that_weakens_the_gate_is_not_green(change, settings, status, words):
    assert "gate" not in problems(status)
    change(settings)
    assert words in problems(status)["gate"]


def test_replies_are_green_only_once_some_were_read(change, world):
    assert "No reply of main was read" in problems("warning")["replies"]
    talk = Conversation(world)
    for _ in range(3):
        talk.deliver("Hello from a runner that fires no other hook.")
    assert "shown none of its replies" in problems()["replies"]
    talk.answer("Hello.")
    [replies] = [check for check in examine(send_test=False) if check.name == "replies"]
    assert (replies.status, replies.detail) == ("ok", "main, in the last 7 days: 1 reply read, no claims made.")


def test_settings_that_wait_for_a_restart_are_pointed_out(change, private_state):
    with Service(private_state) as service:
        service.start()
        assert "config" not in problems("warning")
        change(entry(config={"gate": {"mode": "hold"}}))
        assert "not in force" in problems("warning")["config"]


def test_a_service_that_the_gateway_has_just_started_is_waited_for(change, private_state, monkeypatch):
    monkeypatch.setattr("leadline.plugin.doctor.runtime._START_SECONDS", 8)
    with Service(private_state) as service:
        (private_state / "leadline").mkdir(exist_ok=True)
        (private_state / "leadline/service.starting").touch()
        starting = threading.Thread(target=service.start)
        starting.start()
        found = problems()
        starting.join()
    assert "It runs at" in found["service"]
