import json
import os
import shlex
import sys
import time
import tomllib
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from leadline.plugin.hosts.hooked import health
from tests.support import histories
from tests.support.hooked import HookedSession

THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify-send leadline hook codex"}]}
THEIRS = {
    "claude-code": {
        "settings.json": json.dumps({"model": "opus", "hooks": {"Stop": [THEIR_HOOK]}}, indent=4),
        ".claude.json": '{"numStartups":3,"mcpServers":{}}',
    },
    "codex": {
        "hooks.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}, indent=2) + "\n",
        "config.toml": '# Mine\nmodel = "gpt"\n\n[mcp_servers.docs]\ncommand = "docs"  # local\n\n[tui]\ntheme = "x"\n',
    },
    "hermes": {"config.yaml": "# Mine\nmodel: x\nplugins:\n  enabled:\n    - weather  # daily\n"},
}
VARIABLES = {"claude-code": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "hermes": "HERMES_HOME"}
PARSERS = {".json": json.loads, ".toml": tomllib.loads, ".yaml": yaml.safe_load}


class Machine(HookedSession):
    def put(self, files):
        self.folder.mkdir(exist_ok=True)
        for name, text in files.items():
            (self.folder / name).write_bytes(text.encode())

    def files(self):
        found = (path for path in self.folder.rglob("*") if path.is_file() and "before-leadline" not in path.name)
        return {str(path.relative_to(self.folder)): path.read_bytes().decode() for path in found}

    def parsed(self):
        texts = {name: self.files()[name].lstrip("\ufeff") for name in THEIRS[self.host]}
        return {name: PARSERS[name[name.rindex(".") :]](text) for name, text in texts.items()}

    def setup(self, *flags):
        return self.json("setup", self.host, "--yes", *flags)

    def diagnoses(self):
        return [(one["status"], one["detail"]) for one in self.json("doctor")["checks"] if one["name"] == self.host]


@pytest.fixture(params=list(THEIRS))
def machine(request, tmp_path, capsys, monkeypatch, private_state):
    machine = Machine(request.param, tmp_path, capsys, monkeypatch)
    machine.folder = private_state / VARIABLES[request.param]
    return machine


def only(*hosts):
    return pytest.mark.parametrize("machine", hosts, indirect=True)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_setup_keeps_what_is_there_can_be_repeated_and_is_undone_to_the_byte(machine, saved):
    machine.put(before := {name: saved(text) for name, text in THEIRS[machine.host].items()})
    assert machine.setup()["applied"]
    after = machine.files()
    for name, parsed in machine.parsed().items():
        assert "leadline" in json.dumps(parsed)
        assert all(
            word in after[name] for word in ("notify-send", "# Mine", "# local", "# daily") if word in before[name]
        )
        assert after[name].count("\r") == after[name].count("\n") * ("\r" in before[name])
    assert machine.setup()["changes"] == []
    assert machine.files() == after
    assert machine.setup("--undo")["applied"]
    assert machine.files() == before
    assert machine.setup("--undo")["changes"] == []


def test_on_a_bare_machine_undo_leaves_no_file(machine):
    assert "may not be installed" in machine.setup()["notes"][0]
    assert machine.parsed()
    machine.setup("--undo")
    assert machine.files() == {}


def test_undo_keeps_what_the_user_has_changed_since(machine):
    machine.put(THEIRS[machine.host])
    expected = json.dumps(machine.parsed())
    machine.setup()
    changes = {"notify-send": "say", '"gpt"': '"o5"', "weather": "news", '"numStartups":3': '"numStartups":4'}
    for old, new in changes.items():
        machine.put({name: machine.files()[name].replace(old, new) for name in THEIRS[machine.host]})
        expected = expected.replace(old.replace(":3", ": 3"), new.replace(":4", ": 4"))
    machine.setup("--undo")
    assert json.dumps(machine.parsed()) == expected.replace(', "mcpServers": {}', "")


def test_nothing_is_written_without_consent(machine):
    machine.put(THEIRS[machine.host])
    code, shown = machine.leadline("setup", machine.host)
    assert (code, "--yes" in machine.errors) == (2, True)
    assert all(name in shown for name in THEIRS[machine.host])
    assert machine.leadline("setup", machine.host, "--dry-run") == (0, shown)
    assert machine.files() == THEIRS[machine.host]


@pytest.mark.parametrize("text", ["{ [ broken", "[1]"])
def test_a_file_that_cannot_be_understood_is_named_and_nothing_is_written(machine, text):
    last = list(THEIRS[machine.host])[-1]
    machine.put(before := THEIRS[machine.host] | {last: text + "\n= :" * last.endswith("toml")})
    assert last in machine.setup()["error"]
    assert machine.files() == before


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(machine, tmp_path):
    name, text = next(iter(THEIRS[machine.host].items()))
    (kept := tmp_path / "dotfile").write_text(text)
    kept.chmod(0o640)
    machine.put({})
    (machine.folder / name).symlink_to(kept)
    machine.setup()
    assert ((machine.folder / name).is_symlink(), kept.stat().st_mode & 0o777) == (True, 0o640)
    assert "leadline" in kept.read_text()


@only("claude-code", "codex")
def test_an_earlier_hook_is_replaced_where_it_stands_and_a_home_may_have_any_name(machine, monkeypatch, tmp_path):
    name, earlier = next(iter(THEIRS[machine.host])), {"type": "command", "command": f"leadline hook {machine.host}"}
    machine.put({name: json.dumps({"hooks": {"Stop": [{"hooks": [earlier, *THEIR_HOOK["hooks"]]}]}})})
    monkeypatch.setenv("LEADLINE_HOME", home := str(tmp_path / "it's $mine; really"))
    machine.setup()
    [group] = machine.parsed()[name]["hooks"]["Stop"]
    assert shlex.split(group["hooks"][0]["command"])[-1] == home
    machine.setup("--undo")
    assert json.loads(machine.files()[name]) == {"hooks": {"Stop": [THEIR_HOOK]}}


@only("codex")
@pytest.mark.parametrize(
    "text", ['mcp_servers = { docs = { command = "d" } }\n', 'mcp_servers.docs.command = "d"\na = 1']
)
def test_codexs_servers_may_be_written_in_any_form(machine, text):
    machine.put({"config.toml": text})
    machine.setup()
    config = machine.parsed()["config.toml"]
    assert config["mcp_servers"].pop("leadline")["command"] == sys.executable
    assert config == tomllib.loads(text)


@only("claude-code", "hermes")
def test_doctor_passes_with_no_gateway_and_names_a_host_that_is_not_set_up(machine):
    assert machine.diagnoses() == []
    machine.put(THEIRS[machine.host])
    assert machine.diagnoses() == [("warning", "It is installed, but its replies are not checked.")]
    machine.setup()
    code, shown = machine.leadline("doctor")
    assert (code, "gateway" in shown) == (0, False)


@pytest.mark.parametrize(
    ("machine", "name", "old", "new", "cause"),
    [
        ("claude-code", "settings.json", sys.executable, "/gone/python", "cannot start /gone/python"),
        ("claude-code", "settings.json", '"model"', '"disableAllHooks": true, "model"', "disableAllHooks"),
        ("claude-code", "settings.json", '"model"', '// Mine\n"model"', "not plain JSON"),
        ("claude-code", "settings.json", '"Stop"', '"SubagentStop"', "lacks the Stop hook"),
        ("claude-code", "settings.json", "--home ", "--home /elsewhere", "keeps its records in /elsewhere"),
        ("claude-code", ".claude.json", '"leadline"', '"other"', "lacks the MCP server"),
        ("codex", "config.toml", "[tui]", "[features]\nhooks = false\n[tui]", "switched off"),
        ("hermes", "config.yaml", "enabled", "disabled", "plugins.disabled"),
        ("hermes", "plugins/leadline/turns.py", "import re", "import re, os", "turns.py"),
        ("hermes", "plugins/leadline/leadline.json", "{", "", "damaged"),
    ],
    indirect=["machine"],
)
def test_doctor_finds_what_keeps_a_hook_from_working(machine, name, old, new, cause):
    machine.put(THEIRS[machine.host])
    machine.setup()
    machine.put({name: machine.files()[name].replace(old, new)})
    assert any(status == "failed" and cause in detail for status, detail in machine.diagnoses())


@only("claude-code", "hermes")
def test_doctor_sees_a_project_or_a_profile_in_which_no_hook_runs(machine, monkeypatch):
    machine.setup()
    (machine.folder / "profiles/work").mkdir(parents=True)
    (machine.project / ".claude").mkdir()
    (machine.project / ".claude/settings.local.json").write_text('{"disableAllHooks":true}')
    monkeypatch.chdir(machine.project)
    [(_, detail)] = machine.diagnoses()
    assert ("profile work" if machine.host == "hermes" else "settings.local.json") in detail


@only("claude-code")
def test_doctor_tells_of_a_reply_that_no_hook_saw_and_of_a_fault_until_it_is_old(machine, private_state):
    machine.setup()
    os.utime(machine.folder / "settings.json", (time.time() - 7200,) * 2)
    events = histories.claude_code(histories.Ask("Hi."), "Hello.", start=datetime.now(UTC) - timedelta(hours=1))
    histories.write_lines(machine.folder / "projects/-work-shop/s1.jsonl", events)
    [(status, detail)] = machine.diagnoses()
    assert (status, "did not get through" in detail) == ("warning", True)

    health.note_fault(str(private_state / "leadline"), machine.host, "The disk is full.")
    assert machine.diagnoses()[-1][0] == "failed"
    machine.turn("Hi.", "Hello.")
    assert [status for status, _ in machine.diagnoses()] == ["ok", "warning"]
    fault = private_state / "leadline/hooks/claude-code.fault"
    fault.write_text(json.dumps(json.loads(fault.read_text()) | {"at": time.time() - 8 * 86400}))
    assert [status for status, _ in machine.diagnoses()] == ["ok"]
