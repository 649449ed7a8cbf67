import contextlib
import json
import sqlite3

import pytest

from leadline.plugin.hosts.openclaw.call_context import CallContext
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.policy import command_refusal


def config(tools=None, own=None, **defaults):
    agents = {"defaults": {"model": {"primary": "acme/big"}, **defaults}, "entries": {"main": own or {}, "other": {}}}
    return GatewayConfig({"tools": tools or {}, "agents": agents})


@pytest.mark.parametrize(
    "gateway",
    [
        GatewayConfig({}),
        config(),
        config({"profile": "coding", "deny": ["browser", "group:fs"]}),
        config({"profile": "messaging", "alsoAllow": ["group:runtime"]}),
        config({"profile": "minimal"}, {"tools": {"profile": "full"}}),
        config({"allow": []}),
        config({"allow": ["Bash"]}),
        config({"alsoAllow": ["leadline"]}),
        config({"byProvider": {"another": {"profile": "minimal"}}}),
        config({"exec": {"security": "full", "ask": "on-miss"}}),
        config({"exec": {"security": "deny"}}, {"tools": {"exec": {"mode": "full"}}}),
        config(sandbox={"mode": "non-main"}),
        config(own={"sandbox": {"mode": "off"}}, sandbox={"mode": "all"}),
    ],
)
def test_an_agent_that_may_run_commands_is_not_refused(gateway):
    assert command_refusal(gateway, "main") is None


@pytest.mark.parametrize(
    ("gateway", "named"),
    [
        (config({"profile": "messaging"}), "tools.profile"),
        (config({"profile": "minimal", "allow": ["exec"]}), "tools.profile"),
        (config({"deny": ["EXEC"]}), "tools.deny"),
        (config({"deny": ["ex*"]}), "tools.deny"),
        (config({"deny": ["group:runtime"]}, {"tools": {"allow": ["exec"]}}), "tools.deny"),
        (config({"allow": ["group:openclaw", "leadline"]}), "tools.allow"),
        (config(own={"tools": {"deny": ["bash"]}}), "agents.entries.main.tools.deny"),
        (config({"byProvider": {"acme": {"profile": "minimal"}}}), "tools.byProvider.acme.profile"),
        (config({"byProvider": {"acme/big": {"deny": ["exec"]}}}), "tools.byProvider.acme/big.deny"),
        *[(config({"exec": {"mode": mode}}), f"mode is {mode}") for mode in ("deny", "allowlist", "ask", "auto")],
        (config({"exec": {"security": "allowlist"}}), "security is allowlist"),
        (config({"exec": {"mode": "full"}}, {"tools": {"exec": {"ask": "always"}}}), "ask is always"),
        (config({"exec": {"host": "node"}}), "tools.exec.host"),
        (config({"exec": {"strictInlineEval": True}}), "strictInlineEval"),
        (config(sandbox={"mode": "all"}), "sandbox.mode"),
        (GatewayConfig({"agents": {"list": [{"id": "main", "tools": {"deny": ["*"]}}]}}), "agents.list.0.tools.deny"),
    ],
)
def test_a_refusal_names_the_setting_behind_it(gateway, named):
    assert named in command_refusal(gateway, "main")


def test_one_agents_limits_do_not_bind_another():
    assert command_refusal(config(own={"tools": {"deny": ["exec"]}}), "other") is None


def test_the_hosts_approvals_tighten_the_config(private_state):
    (private_state / "state").mkdir()
    document = {"defaults": {"security": "allowlist"}, "agents": {"other": {"security": "full"}}}
    with contextlib.closing(sqlite3.connect(private_state / "state/openclaw.sqlite")) as database, database:
        database.execute("CREATE TABLE exec_approvals_config (config_key, raw_json)")
        database.execute("INSERT INTO exec_approvals_config VALUES ('current', ?)", [json.dumps(document)])
    assert "security is allowlist" in command_refusal(config(), "main")
    assert command_refusal(config(), "other") is None


def test_approvals_that_cannot_be_read_refuse(private_state):
    (private_state / "exec-approvals.json").write_text("{broken")
    assert "cannot be read" in command_refusal(config(), "main")


@pytest.mark.parametrize(
    ("context", "refused", "elsewhere"),
    [
        ({"execAllowed": True, "permissionMode": "full"}, False, False),
        ({"execAllowed": False}, True, False),
        ({"sandboxed": True}, True, True),
        ({"permissionMode": "read-only"}, True, False),
        ({"execHost": "node"}, True, True),
        ({"policy": {"tools": {"exec": {"host": "node"}}}}, True, True),
        ({"approvals": {"defaults": {"ask": "always"}}}, True, False),
    ],
)
def test_the_call_itself_can_show_limits(context, refused, elsewhere):
    origin = CallContext.model_validate(context | {"workspaceDir": "/w"}).origin(config())
    assert (bool(origin.commands_refused), origin.files_elsewhere, origin.workspace) == (refused, elsewhere, "/w")


def test_a_call_cannot_lift_a_limit_in_the_config():
    context = CallContext(exec_allowed=True, policy={"tools": {"profile": "full"}})
    assert context.origin(config({"deny": ["exec"]})).commands_refused


@pytest.mark.parametrize(
    "data",
    [
        {"tools": {"toolsBySender": {"*": {"deny": ["exec"]}}}},
        {"channels": {"telegram": {"groups": {"-5": {"tools": {"allow": ["read"]}}}}}},
    ],
)
def test_sender_and_group_rules_refuse_unless_the_turn_was_seen_to_have_exec(data):
    gateway = GatewayConfig(data)
    assert "may withhold" in CallContext(message_channel="telegram").origin(gateway).commands_refused
    assert CallContext(message_channel="telegram", exec_allowed=True).origin(gateway).commands_refused is None
