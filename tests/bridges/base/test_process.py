from leadline.bridges.base import process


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
