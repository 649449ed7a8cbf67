from pathlib import Path

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig, state_dir


def test_without_a_gateway_everything_is_empty():
    gateway = GatewayConfig.load()
    assert (gateway.plugin_settings, gateway.owners, gateway.workspaces, gateway.bot_tokens) == ({}, [], {}, [])


def test_the_state_folder_follows_the_gateways_variables(monkeypatch, tmp_path):
    monkeypatch.delenv("OPENCLAW_STATE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert state_dir() == tmp_path / ".openclaw"
    (tmp_path / ".clawdbot").mkdir()
    assert state_dir() == tmp_path / ".clawdbot"
    monkeypatch.setenv("OPENCLAW_HOME", "~/moved")
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    assert state_dir() == tmp_path / "moved/.openclaw-work"
    monkeypatch.setenv("OPENCLAW_STATE_DIR", " ~/state ")
    assert state_dir() == tmp_path / "moved/state"


def test_json5_includes_and_variables_are_resolved(private_state):
    (private_state / ".env").write_text('export CHAT="77"\r\n')
    (private_state / "a.json5").write_text("{entries: {leadline: {config: {reportTarget: '${CHAT}', service: {}}}}}")
    (private_state / "b.json5").write_text("{entries: {leadline: {config: {x: '$${CHAT} ${UNSET_}'}}}, allow: ['a']}")
    (private_state / "openclaw.json").write_text(
        "\ufeff// mine\r\n{plugins: {$include: ['./a.json5', './b.json5'], allow: ['b'],},}"
    )
    gateway = GatewayConfig.load()
    assert gateway.plugin_settings == {"reportTarget": "77", "x": "${CHAT} ${UNSET_}"}
    assert gateway.texts("plugins", "allow") == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{$include: 'openclaw.json'}", "circle"), ("{$include: 'gone'}", "gone"), ("[]", "object"), ("{a", "not valid")],
)
def test_a_broken_config_names_its_fault(private_state, text, cause):
    (private_state / "openclaw.json").write_text(text)
    with pytest.raises(LeadlineError, match=cause):
        GatewayConfig.load()


@pytest.mark.parametrize(
    ("named", "channels", "owners"),
    [
        (["telegram:1", "TG:2", "discord:user:3", "*"], {}, ["telegram:1", "telegram:2", "discord:3"]),
        ([1], {"telegram": {}}, ["telegram:1"]),
        (["1"], {"telegram": {"allowFrom": [2]}, "discord": {"allowFrom": ["1"]}}, ["discord:1"]),
        (["1"], {"telegram": {}, "discord": {}}, []),
        ([], {"telegram": {"allowFrom": ["tg:5"]}}, ["telegram:5"]),
        ([], {"telegram": {"allowFrom": [5, 6]}}, []),
        ([], {"telegram": {"allowFrom": ["*"]}}, []),
    ],
)
def test_owners_are_named_by_channel_and_never_guessed(named, channels, owners):
    assert GatewayConfig({"commands": {"ownerAllowFrom": named}, "channels": channels}).owners == owners


def test_each_agent_has_its_workspace_and_the_default_comes_first(private_state):
    assert GatewayConfig({"gateway": {}}).workspaces == {"main": private_state / "workspace"}
    entries = {"ops": {}, "docs": {"workspace": "/docs"}, "home": {"default": True}}
    found = GatewayConfig({"agents": {"defaults": {"workspace": "/w"}, "entries": entries}}).workspaces
    assert list(found.items()) == [("home", Path("/w")), ("ops", Path("/w/ops")), ("docs", Path("/docs"))]
    listed = GatewayConfig({"agents": {"list": [{"id": "Ops"}, {"id": "main", "default": True}]}}).workspaces
    assert listed == {"main": private_state / "workspace", "ops": private_state / "workspace-ops"}


def test_bot_tokens_are_found_wherever_the_gateway_keeps_them(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("from-file\n")
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "from-default")
    monkeypatch.setenv("OTHER", "from-reference")
    accounts = {"a": {"tokenFile": str(tmp_path / "token")}, "b": {"botToken": {"source": "env", "id": "OTHER"}}}
    gateway = GatewayConfig({"channels": {"telegram": {"botToken": "inline", "accounts": accounts}}})
    assert set(gateway.bot_tokens) == {"inline", "from-file", "from-default", "from-reference"}
