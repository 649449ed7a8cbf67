import os
import subprocess
import sys
import tempfile

import pytest

from leadline.bridges.sandbox.run_folders import remove_abandoned, scratch_folder
from tests.support.peers import root

HOLD = """
from leadline.bridges.sandbox.run_folders import scratch_folder
with scratch_folder() as folder:
    (folder / "work/inner").mkdir(parents=True)
    (folder / "work").chmod(0)
    print(folder.name, flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def own_tmp(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)


def test_the_next_run_removes_a_killed_runs_folder_but_not_a_live_ones(tmp_path):
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        theirs = tmp_path / other.stdout.readline().decode().strip()
        with scratch_folder() as ours, scratch_folder() as nested:
            assert set(tmp_path.iterdir()) == {theirs, ours, nested}
        other.kill()
    assert list(tmp_path.iterdir()) == [theirs]
    with scratch_folder() as ours:
        assert list(tmp_path.iterdir()) == [ours]


def test_an_earlier_versions_folder_is_removed_only_when_old_and_nothing_else_ever_is(tmp_path):
    for name in ("leadline-run-old12345", "leadline-run-new12345", "leadline-run-notes", "kept/inner"):
        (tmp_path / name).mkdir(parents=True)
        if "new" not in name:
            os.utime(tmp_path / name, (0, 0))
    (tmp_path / "leadline-run-locked-link1234").symlink_to(tmp_path / "kept")
    before = set(tmp_path.rglob("*"))
    remove_abandoned()
    assert before - set(tmp_path.rglob("*")) == {tmp_path / "leadline-run-old12345"}


def test_another_users_folder_is_left(tmp_path):
    root("give a folder away")
    (theirs := tmp_path / "leadline-run-locked-12345678").mkdir()
    os.chown(theirs, 61001, 61001)
    remove_abandoned()
    assert theirs.exists()
