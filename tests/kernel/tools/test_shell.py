import socket
import sys

from tests.support.gateway import eventually, free_port
from tests.support.kernel import shell
from tests.support.model import call


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_command_that_outlasts_its_time_is_ended_with_its_output_kept(rig):
    [result] = rig.results(shell("echo begun; sleep 200", timeout=2))
    assert result == "begun\n[Ended early: it took more than 2 s.]"


def test_a_background_process_can_be_waited_for_and_stopped(rig):
    starts = shell("sleep 2; echo late", background=True), shell("sleep 200", background=True)
    results = rig.results(*starts, call("process", id=1, wait=60), call("process", id=2, stop=True))
    assert "late" in results[0] + results[2]
    assert (results[2].endswith("[exit code 0]"), results[3]) == (True, "[stopped]")


def test_a_server_can_be_fetched_lasts_through_the_review_and_ends_with_the_run(rig):
    port = free_port()
    (rig.workspace / "index.html").write_text("<style>p {}</style><h1>Hello</h1><p>a &amp; b</p>")
    serve = shell(f"{sys.executable} -m http.server {port} --bind 127.0.0.1", background=True)
    wait = shell(f"until (: </dev/tcp/127.0.0.1/{port}); do sleep 0.1; done")
    address = f"http://127.0.0.1:{port}/"
    run = rig.run(serve, wait, call("fetch", url=address), "Done.", checks=[{"kind": "url", "value": address}])
    assert (run.status, rig.calls(run)[2].result.endswith("]\nHello\na & b")) == ("done", True)
    eventually(lambda: not is_listening(port))
