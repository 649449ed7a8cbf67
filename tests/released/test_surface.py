"""Nothing that a released version offered to scripts may go. `surface.py` says how a release is recorded."""

import json
import shutil
from pathlib import Path

import pytest
import typer

from leadline.plugin.app.config import Config, load_config
from leadline.plugin.cli.parsing import build
from leadline.plugin.hosts.openclaw.installation import Installation
from tests.released import surface

HERE = Path(__file__).parent


@pytest.fixture(params=["0a2dd5c"])
def release(request):
    return request.param


@pytest.fixture
def recorded(release):
    return json.loads((HERE / f"{release}.json").read_text())


def lost(then, now):
    """Returns each name that is gone, or the words that are gone from it."""
    missing = {name: set(words) - set(now[name]) if name in now else "all of it" for name, words in then.items()}
    return {name: words for name, words in missing.items() if words}


def test_every_command_has_its_flags(recorded):
    found = {}
    for name in recorded["commands"]:
        command = typer.main.get_command(build())
        for word in name.split():
            command = command and command.get_command(None, word)
        found |= {name: surface.flags_of(command)} if command else {}
    assert lost(recorded["commands"], found) == {}
    assert lost(recorded["context"], surface.context_flags()) == {}


def test_a_scripts_session_meets_the_same_codes_keys_routes_and_metrics(recorded, tmp_path):
    now = surface.play(tmp_path)

    def of_each(part, played):
        return {line: played["session"][line][part] for line in recorded["session"]}

    assert of_each("code", now) == of_each("code", recorded)
    assert lost(of_each("keys", recorded), of_each("keys", now)) == {}
    assert lost(recorded["routes"], now["routes"]) == {}
    assert set(recorded["metrics"]) - set(now["metrics"]) == set()


def test_every_setting_is_still_read(release, tmp_path):
    shutil.copy(HERE / f"{release}.config.json", tmp_path / "config.json")
    loaded = load_config(tmp_path, Installation({}))
    then = json.loads((tmp_path / "config.json").read_text())
    assert surface.keys_of(then) - surface.keys_of(loaded.to_json()) == set()
    assert loaded.audit == Config().audit
