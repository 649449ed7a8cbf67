"""Failures that come from where Leadline runs a command, and not from the work."""

import os

import pytest

from leadline.auditor.records.check_settings import CommandSettings
from tests.support.checks import check
from tests.support.peers import root
from tests.support.sandboxes import backend


def verdict(command, folder, sandbox):
    backend("overlay" if sandbox == "bubblewrap" else sandbox)
    return check({"kind": "command", "value": command}, folder, commands=CommandSettings(sandbox=sandbox)).verdict


@pytest.mark.parametrize(
    "command",
    ["test -d /proc/{pid}", 'test -d "/proc/$(cat pid)"', "ls /proc | grep -qx {pid}", "cd /proc/ && test -d {pid}"],
)
def test_a_live_process_is_not_taken_for_dead_where_it_cannot_be_seen(tmp_path, command):
    (tmp_path / "pid").write_text(str(os.getpid()))
    assert verdict(command.format(pid=os.getpid()), tmp_path, "bubblewrap") == "unverified"


def test_the_rest_of_proc_is_still_evidence(tmp_path):
    assert verdict("grep -q MemTotal /proc/meminfo && test -d /proc/$$", tmp_path, "bubblewrap") == "verified"
    assert verdict(f"test -d /proc/{os.getpid()}", tmp_path, "landlock") == "verified"


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_root_builds_in_another_users_project_and_does_not_guess_at_a_closed_folder(tmp_path, sandbox):
    root("give a folder away")
    for folder, mode in ((tmp_path / "data", 0o755), (tmp_path / "closed", 0o700)):
        folder.mkdir(mode)
        (folder / "file").write_text("x")
        os.chown(folder, 61002, 61002)
    assert verdict("mkdir data/out && test -f data/file", tmp_path, sandbox) == "verified"
    assert verdict("test -f closed/file", tmp_path, sandbox) == "unverified"
