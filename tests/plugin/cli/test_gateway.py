import io
import json

import pytest

from leadline.bridges import sandbox
from leadline.plugin.cli import run
from leadline.plugin.hosts.openclaw.gateway_config import GatewayConfig

ORIGINAL = "{commands: {ownerAllowFrom: ['telegram:1001']}, gateway: {auth: {token: 'not-for-showing'}}}"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def config(private_state):
    (private_state / "openclaw.json").write_text(ORIGINAL)
    return private_state / "openclaw.json"


@pytest.fixture
def setup(capsys):
    def setup(*options):
        return run(["setup", "openclaw", "--json", *options]), json.loads(capsys.readouterr().out)

    return setup


def test_nothing_is_written_on_a_dry_run_or_without_a_yes(config, setup):
    code, shown = setup("--dry-run")
    assert (code, shown["applied"], "allowConversationAccess" in str(shown["changes"])) == (0, False, True)
    assert ("telegram:1001" in str(shown["notes"]), "not-for-showing" in str(shown)) == (True, False)
    code, refusal = setup()
    assert (code, "--yes" in refusal["error"]) == (2, True)
    assert (list(config.parent.iterdir()), config.read_text()) == ([config], ORIGINAL)


def test_setup_needs_no_openclaw_program_and_can_be_repeated_and_undone(config, setup, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert len(setup("--yes")[1]["backups"]) == 1
    assert setup()[1]["changes"] == []
    assert setup("--undo", "--yes")[1]["applied"]
    assert config.read_text() == ORIGINAL


def test_a_later_setup_keeps_the_recorded_home(config, setup, monkeypatch, tmp_path):
    monkeypatch.setenv("LEADLINE_HOME", str(tmp_path))
    setup("--yes")
    monkeypatch.delenv("LEADLINE_HOME")
    assert setup("--yes")[1]["changes"] == []


@pytest.mark.parametrize(
    ("options", "typed", "commands"),
    [
        ([], "y\ny\n", {"sandbox": "off"}),
        ([], "n\nnpm test\npytest -q\n\ny\n", {"allow": ["npm test", "pytest -q"]}),
        ([], "\n\n\n", None),
        (["--yes"], "", None),
    ],
)
def test_with_no_sandbox_the_operator_chooses_what_may_run(config, monkeypatch, options, typed, commands):
    monkeypatch.setattr(sandbox, "available", lambda preference: None)
    monkeypatch.setattr("sys.stdin", Terminal(f"correct\n{typed}"))
    assert run(["setup", "openclaw", *options]) == 0
    assert GatewayConfig.load().service_settings
    assert GatewayConfig.load().plugin_settings.get("commands") == commands


@pytest.mark.parametrize(("typed", "gate"), [("strict\nHold\n", {"mode": "hold"}), ("\n", None)])
def test_the_gates_modes_are_explained_and_only_a_change_is_written(config, monkeypatch, capsys, typed, gate):
    monkeypatch.setattr(sandbox, "available", lambda preference: object())
    monkeypatch.setattr("sys.stdin", Terminal(f"{typed}y\n"))
    assert run(["setup", "openclaw"]) == 0
    assert "live preview" in capsys.readouterr().out
    assert GatewayConfig.load().plugin_settings.get("gate") == gate


def test_doctor_exits_1_and_prints_the_fix(config, capsys):
    assert run(["doctor"]) == 1
    assert "Fix: Run `leadline setup openclaw`" in capsys.readouterr().out
