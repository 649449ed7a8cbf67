import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """No test sees the state, the proxies or the git settings of the person who runs it."""
    state = tmp_path_factory.mktemp("state")
    for name in list(os.environ):
        if name.startswith(("LEADLINE_", "OPENCLAW_", "HERMES_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(state))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME"):
        monkeypatch.setenv(name, str(state / name))
    monkeypatch.setenv("LEADLINE_HOME", str(state / "leadline"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    return state


@pytest.fixture
def world(tmp_path):
    from tests.support.world import World

    return World(tmp_path)


@pytest.fixture
def site():
    from tests.support.site import Site

    with Site() as running:
        yield running
