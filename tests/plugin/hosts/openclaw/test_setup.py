import json
import os
import sys
from datetime import UTC, datetime

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.hosts.openclaw import shim_files
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig
from leadline.plugin.hosts.openclaw.setup import plan_setup, plan_undo
from leadline.plugin.hosts.openclaw.visibility import lists_without_leadline

NOW = datetime(2026, 1, 2, tzinfo=UTC)
COMMENTED = """// My gateway.
{
  gateway: { port: 18789 }, // the usual
  plugins: {
    allow: ['telegram'], /* keep this short */
  },
}
"""


@pytest.fixture
def config(private_state):
    (private_state / "openclaw.json").write_text(COMMENTED)
    return private_state / "openclaw.json"


def plan(config, **options):
    return plan_setup(GatewayConfig.load(), config.parent / "home", **options)


def test_setup_records_what_a_service_manager_would_not_supply(config, monkeypatch):
    monkeypatch.setenv("PATH", "/tools:.:/bin:/tools")
    plan(config).apply(NOW)
    gateway = GatewayConfig.load()
    assert gateway.service_settings == {
        "python": sys.executable,
        "path": "/tools:/bin",
        "home": f"{config.parent}/home",
    }
    assert gateway.section("plugins", "entries", "leadline", "hooks") == {"allowConversationAccess": True}
    assert gateway.texts("plugins", "allow") == ["telegram", "leadline"]
    assert shim_files.differing() == []


def test_the_config_is_backed_up_and_keeps_its_comments_and_mode(config):
    config.chmod(0o640)
    [backup] = plan(config).apply(NOW)
    assert (backup.read_text(), backup.stat().st_mode & 0o777) == (COMMENTED, 0o600)
    assert all(comment in config.read_text() for comment in ("// My gateway.", "// the usual", "/* keep this short */"))
    assert config.stat().st_mode & 0o777 == 0o640


def test_a_second_setup_has_nothing_to_do(config):
    plan(config).apply(NOW)
    assert plan(config).steps == []


@pytest.mark.parametrize("text", [COMMENTED, "{}", '{\r\n  "plugins": {"entries": {}}\r\n}\r\n'])
def test_undo_restores_the_very_same_text_even_after_several_setups(config, text, monkeypatch):
    config.write_bytes(text.encode())
    plan(config).apply(NOW)
    monkeypatch.setenv("PATH", "/elsewhere")
    plan(config).apply(NOW)
    plan_undo().apply(NOW)
    assert config.read_bytes() == text.encode()
    assert not shim_files.installed_folder().exists()
    assert len(list(config.parent.glob("openclaw.json.before-leadline-*"))) == 3
    assert plan_undo().steps == []


def test_undo_warns_when_the_gateway_would_take_the_smaller_file_for_damage(config, monkeypatch):
    monkeypatch.setenv("PATH", "/long" * 100)
    plan(config).apply(NOW)
    assert "restore its own backup" in plan_undo().notes[-1]


def test_undo_leaves_no_entry_and_the_next_setup_has_the_operators_settings_again(config):
    plan(config).apply(NOW)
    config.write_text(config.read_text().replace("18789", "1").replace('"service"', '"heartbeatUrl": "x", "service"'))
    plan_undo().apply(NOW)
    assert GatewayConfig.load().data == {"gateway": {"port": 1}, "plugins": {"allow": ["telegram"], "entries": {}}}
    plan(config).apply(NOW)
    assert GatewayConfig.load().plugin_settings == {"heartbeatUrl": "x"}
    plan_undo().apply(NOW)
    assert "leadline" not in config.read_text()
    plan(config).apply(NOW)
    assert GatewayConfig.load().plugin_settings == {"heartbeatUrl": "x"}


@pytest.mark.parametrize("plugins", [{}, {"allow": []}])
def test_an_open_plugin_list_stays_open(config, plugins):
    config.write_text(json.dumps({"plugins": plugins}))
    plan(config).apply(NOW)
    assert GatewayConfig.load().section("plugins").get("allow") == plugins.get("allow")


def test_every_list_that_would_hide_the_tool_or_the_skill_is_extended(config):
    own = {"tools": {"allow": ["read"]}, "skills": [], "sandbox": {"mode": "all"}}
    config.write_text(json.dumps({"tools": {"allow": ["read"]}, "agents": {"entries": {"ops": own}}}))
    assert len(lists_without_leadline(GatewayConfig.load())) == 4
    plan(config).apply(NOW)
    assert lists_without_leadline(GatewayConfig.load()) == {}
    assert GatewayConfig.load().section("tools", "sandbox") == {"tools": {"alsoAllow": ["leadline"]}}


def test_includes_and_links_are_edited_where_they_lead(config, tmp_path):
    (tmp_path / "dotfile").write_text("{allow: ['telegram']}")
    (config.parent / "plugins.json5").symlink_to(tmp_path / "dotfile")
    config.write_text("{plugins: {$include: './plugins.json5'}}")
    plan(config).apply(NOW)
    assert config.read_text() == "{plugins: {$include: './plugins.json5'}}"
    assert "allowConversationAccess" in (tmp_path / "dotfile").read_text()


def test_barnacle_is_switched_off_and_its_settings_are_taken_over_until_undone(config):
    text = json.dumps({"plugins": {"entries": {"barnacle": {"enabled": True, "config": {"projectsDir": "~/p"}}}}})
    config.write_text(text)
    plan(config).apply(NOW)
    assert GatewayConfig.load().plugin_settings == {"projectsDir": "~/p"}
    assert GatewayConfig.load().section("plugins", "entries", "barnacle")["enabled"] is False
    plan_undo().apply(NOW)
    assert config.read_text() == text


def test_an_old_or_hard_linked_shim_is_replaced(config, tmp_path):
    plan(config).apply(NOW)
    entry = shim_files.installed_folder() / "index.js"
    for spoil in (lambda: entry.write_text("old"), lambda: os.link(entry, tmp_path / "link")):
        spoil()
        assert plan(config).shim == "upgrade"
        assert plan(config).apply(NOW) == []
        assert plan(config).steps == []


def test_a_config_edited_while_setup_waits_is_not_overwritten(config):
    waiting = plan(config)
    config.write_text("{newer: true}")
    with pytest.raises(LeadlineError, match="changed while"):
        waiting.apply(NOW)
    assert config.read_text() == "{newer: true}"


def test_attaching_names_variables_and_writes_no_token(config):
    plan(config, attach="http://127.0.0.1:18790/").apply(NOW)
    assert GatewayConfig.load().service_settings == {"url": "http://127.0.0.1:18790"}
    assert '"agentToken": "env:LEADLINE_AGENT_TOKEN"' in config.read_text()
    assert GatewayConfig.load().plugin_settings == {}


@pytest.mark.parametrize("url", ["18790", "http://example.com:80", "https://localhost:1", "http://localhost:x"])
def test_attaching_to_anything_but_a_local_port_is_refused(config, url):
    with pytest.raises(LeadlineError, match="on this machine"):
        plan(config, attach=url)


def test_without_a_gateway_setup_says_what_to_do(private_state):
    with pytest.raises(LeadlineError, match="openclaw onboard"):
        plan(private_state / "openclaw.json")
