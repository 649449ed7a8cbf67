import json

import pytest

from leadline.plugin.cli import run


@pytest.fixture
def leadline(world, monkeypatch, capfd):
    """A command's exit code and JSON, in the world's home."""
    monkeypatch.chdir(world.workspace)

    def call(*words):
        capfd.readouterr()
        code = run([json.dumps(word) if isinstance(word, dict) else str(word) for word in (*words, "--json")])
        reply = json.loads(capfd.readouterr().out)
        assert "Leadline failed" not in reply.get("error", "")
        return code, reply

    return call
