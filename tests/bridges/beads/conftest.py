import os

import pytest

from tests.support.beads import Beads


@pytest.fixture
def beads(tmp_path):
    return Beads(tmp_path / "it's a project")


@pytest.fixture
def script_bd(tmp_path, monkeypatch):
    """Puts a shell script first on PATH as `bd`, for versions and faults that the real one cannot show."""

    def install(body):
        script = tmp_path / "bin" / "bd"
        script.parent.mkdir(exist_ok=True)
        script.write_text(f"#!/bin/sh\n{body}\n")
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}:{os.environ['PATH']}")

    return install
