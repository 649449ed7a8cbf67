import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from leadline.bridges import sandbox
from leadline.plugin.doctor.examination import examine
from leadline.plugin.openclaw import shim_files
from leadline.plugin.openclaw.config_file import merged
from leadline.plugin.openclaw.gateway_config import GatewayConfig
from leadline.plugin.openclaw.setup import plan_setup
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


def test_a_model_that_may_bypass_the_gates_hooks_is_pointed_out(change):
    assert "gate" not in problems("warning")
    change({"agents": {"defaults": {"model": {"primary": "github-copilot/any"}}}})
    assert "outside the gateway's own runner" in problems("warning")["gate"]
