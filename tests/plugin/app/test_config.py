import json
from pathlib import Path

import pytest

from leadline.bridges.base.errors import LeadlineError
from leadline.plugin.app.config import Config, load_config
from leadline.plugin.hosts.openclaw.installation import Installation

EXAMPLE = Path(__file__).parents[3] / "config.example.json"


def load(home, settings, gateway=None):
    (home / "config.json").write_bytes(settings if isinstance(settings, bytes) else json.dumps(settings).encode())
    return load_config(home, Installation(gateway or {}))


def test_the_example_holds_every_key_at_its_default(tmp_path):
    assert json.loads(EXAMPLE.read_text()) == Config().to_json()
    assert load(tmp_path, EXAMPLE.read_bytes()) == Config()


@pytest.mark.parametrize(
    "raw",
    [
        b'\xef\xbb\xbf{"auditIntervalMinutes": 0.5}\r\n\r\n',
        '{"auditIntervalMinutes": "0.5"}'.encode("utf-16"),
        b"{ // often\n audit_interval_minutes: .5, }",
    ],
)
def test_an_ordinary_file_reads_like_a_clean_one(tmp_path, raw):
    assert load(tmp_path, raw).audit_interval_minutes == 0.5


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"auditIntervalMinute": 5}, 'did you mean "auditIntervalMinutes"'),
        ({"auditIntervalMinutes": 0}, "auditIntervalMinutes should be greater than 0"),
        ({"auditIntervalMinutes": "often"}, "auditIntervalMinutes should be a valid number"),
        ({"botToken": "x"}, 'write it as "telegram": {"botToken": ...}'),
        ({"commands": {"sandbox": "docker"}}, "commands.sandbox should be 'auto', 'bubblewrap'"),
        ({"commands": {"alow": []}}, '"commands.alow" is not a setting; did you mean "allow"'),
        ({"gate": "hold"}, "gate should be an object"),
        ({"operators": [1001]}, '"channel:id"'),
        (
            {"telegram": {"botToken": "env:LEADLINE_UNSET"}},
            "telegram.botToken names the environment variable LEADLINE_UNSET",
        ),
        ({"telegram": {"botToken": "1:abcdefgh"}}, "needs telegram.chatId"),
        ({"alerts": {"timeZone": "Mars/Base"}}, "alerts.timeZone should be an IANA"),
        ({"alerts": {"quietHours": "at night"}}, '"22:00-07:00"'),
        ({"audit": {"severities": {"STAIL": "off"}}}, "use STALE"),
        ({"configVersion": 2}, "newer Leadline"),
        ([], "one JSON object"),
        (b'{"a": 1\n"b"}', "line 2, column 1"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(tmp_path, settings, advice):
    with pytest.raises(LeadlineError) as refusal:
        load(tmp_path, settings)
    assert advice in str(refusal.value)
    assert "config.json" in str(refusal.value)


def test_the_gateway_overrides_the_file_and_its_owner_is_the_default_operator(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "from-the-environment")
    gateway = {
        "commands": {"ownerAllowFrom": ["telegram:1001"]},
        "plugins": {"entries": {"leadline": {"config": {"commands": {"network": False}}}}},
    }
    config = load(tmp_path, {"commands": {"allow": "make test", "network": True}, "agentToken": "env:TOKEN"}, gateway)
    assert (config.commands.allow, config.commands.network) == (["make test"], False)
    assert (config.report_channel, config.report_target, config.operators) == ("telegram", "1001", ["telegram:1001"])
    assert config.agent_token == "from-the-environment"
    assert "from-the-environment" not in repr(config)


@pytest.mark.parametrize(
    ("effect", "named"),
    [("sned mail", 'no effect called "sned"; use send'), ("mail", "names no act")],
)
def test_a_declared_effect_that_means_nothing_is_refused_with_the_cause(tmp_path, effect, named):
    (tmp_path / "config.json").write_text(json.dumps({"gate": {"effects": {"send.py": effect}}}))
    with pytest.raises(LeadlineError, match=named):
        load_config(tmp_path, Installation({}))
