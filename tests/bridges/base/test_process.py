import subprocess
import sys

from leadline.bridges.base import process
from tests.support.gateway import eventually


def test_input_goes_in_and_both_streams_come_out():
    done = process.run(["sh", "-c", "cat; echo no >&2; exit 3"], timeout=30, stdin=b"yes")
    assert (done.exit_code, done.stdout, done.stderr, done.truncated) == (3, b"yes", b"no\n", False)


def test_long_output_keeps_its_start_and_end():
    done = process.run(["seq", "100000"], timeout=30, limit=40)
    assert done.truncated
    assert done.stdout.startswith(b"1\n2\n")
    assert done.stdout.endswith(b"100000\n")
    assert len(done.stdout) < 60


def test_running_out_of_time_gives_no_exit_code():
    assert process.run(["sleep", "60"], timeout=0.1).exit_code is None


def test_a_background_child_that_holds_the_pipe_does_not_hold_the_run():
    assert process.run(["sh", "-c", "sleep 600 & echo done"], timeout=600).stdout == b"done\n"


def test_a_process_is_read_while_nobody_waits_and_hands_its_output_over_once(tmp_path):
    child = process.Process(["sh", "-c", "seq 100000; touch written; sleep 60"], merge_streams=True, cwd=tmp_path)
    child.cleanup.callback((tmp_path / "written").unlink)
    eventually((tmp_path / "written").exists)
    assert child.wait(60, is_interrupted=lambda: True) is None
    child.end()
    child.end()
    assert (child.stdout.take().endswith(b"100000\n"), child.stdout.take()) == (True, b"")
    assert not (tmp_path / "written").exists()


def test_kill_all_ends_a_process_that_nobody_waits_for():
    code = """
from leadline.bridges.base.process import Process, kill_all
child = Process(["sleep", "60"], merge_streams=True)
kill_all()
print(child.wait(30))
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"-9\n"
