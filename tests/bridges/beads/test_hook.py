import json
import shlex
import subprocess
import time

import pytest

from leadline.bridges.beads.errors import BeadsError
from leadline.bridges.beads.hook import install_close_hook, remove_close_hook
from tests.support.beads import write_export


def earlier_hook(folder, body="exit 0", mode=0o755):
    hook = folder / ".beads/hooks/on_close"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{body}\n")
    hook.chmod(mode)
    return hook


def written(path):
    deadline = time.monotonic() + 20
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline, f"{path.name} was never written"
        time.sleep(0.01)
    return path.read_text()


@pytest.fixture
def folder(tmp_path):
    write_export(tmp_path, [])
    return tmp_path


def test_closing_a_task_runs_the_command_and_the_hook_that_was_there(beads, tmp_path):
    out = shlex.quote(str(tmp_path))
    earlier_hook(beads.folder, f'cat > {out}/stdin; echo "$@" > {out}/arguments')
    awkward = "it's $HOME; {a} `b`"
    install_close_hook(beads.folder, ["sh", "-c", f'printf %s "$*" > {out}/ours', "sh", awkward])
    beads.bd("close", task := beads.create("Task"), "--reason=Done")
    assert written(tmp_path / "ours") == awkward
    assert written(tmp_path / "arguments") == f"{task} close\n"
    assert json.loads(written(tmp_path / "stdin"))["close_reason"] == "Done"


def test_installing_and_removing_can_be_repeated_and_leave_what_was_there(folder):
    hook = earlier_hook(folder, "exit 3", 0o750)
    before = (hook.read_bytes(), hook.stat().st_mode)
    assert [install_close_hook(folder, [name]) for name in ("true", "true", "no-such-program")] == [True, False, True]
    assert subprocess.run([hook]).returncode == 3
    assert [remove_close_hook(folder), remove_close_hook(folder)] == [True, False]
    assert (hook.read_bytes(), hook.stat().st_mode) == before
    assert list(hook.parent.iterdir()) == [hook]


def test_with_no_earlier_hook_nothing_is_left(folder):
    install_close_hook(folder, ["true"])
    assert subprocess.run([folder / ".beads/hooks/on_close"]).returncode == 0
    remove_close_hook(folder)
    assert list((folder / ".beads/hooks").iterdir()) == []


def test_a_hook_that_was_switched_off_stays_off(folder):
    hook = earlier_hook(folder, "exit 3", 0o644)
    install_close_hook(folder, ["true"])
    assert subprocess.run([hook]).returncode == 0


def test_a_linked_hook_keeps_working_and_its_target_is_untouched(folder):
    hook = earlier_hook(folder, "exit 3")
    target = hook.rename(folder / "shared-hook")
    hook.symlink_to("../../shared-hook")
    install_close_hook(folder, ["true"])
    assert subprocess.run([hook]).returncode == 3
    remove_close_hook(folder)
    assert (hook.is_symlink(), target.read_text()) == (True, "#!/bin/sh\nexit 3\n")


def test_two_different_earlier_hooks_are_both_kept(folder):
    earlier_hook(folder, "exit 3")
    install_close_hook(folder, ["true"])
    hook = earlier_hook(folder, "exit 4")
    with pytest.raises(BeadsError, match="different hooks"):
        install_close_hook(folder, ["true"])
    assert not remove_close_hook(folder)
    assert sorted(subprocess.run([file]).returncode for file in hook.parent.iterdir()) == [3, 4]
