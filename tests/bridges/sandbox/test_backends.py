import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from leadline.bridges.base.private_paths import PrivatePaths
from leadline.bridges.sandbox import SandboxJob, available, scratch, self_test
from tests.support.peers import program
from tests.support.repos import Repo
from tests.support.sandboxes import BACKENDS, backend

PYTHON = sys.executable


@pytest.fixture(params=BACKENDS)
def sandbox(request):
    return backend(request.param)


def put(path, text="private-text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def job(tmp_path):
    state = tmp_path / "state"
    workspace = state / "workspace"
    for name in ("openclaw.json", "leadline/private-name", "workspace-other/notes", "workspace/keys/private-name"):
        put(state / name)
    put(workspace / "token")
    put(workspace / "notes", "public")
    return SandboxJob(PrivatePaths((state / "leadline", workspace / "keys", workspace / "token"), (state,)), workspace)


def run(sandbox, command, job, **changes):
    return sandbox.run(command, replace(job, **changes), timeout=60)


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(mark):
    return subprocess.run([program("pgrep"), "-f", mark], capture_output=True).returncode == 0


@pytest.mark.parametrize("writes", ["discard", "keep", "refuse"])
def test_private_files_are_hidden_while_the_workspace_among_them_is_not(sandbox, job, writes):
    (job.workspace / "link").symlink_to(job.workspace.parent / "openclaw.json")
    command = (
        "cat notes link token keys/* ../openclaw.json ../leadline/* ../workspace-other/*; ls keys ../leadline; "
        f'cd {job.workspace.parent}; grep -r private- . "$(dirname "$XDG_CACHE_HOME")"/*/; find . -type f'
    )
    output = run(sandbox, command, job, writes=writes).output
    assert "public" in output
    assert "private-text" not in output
    assert "private-name" not in output


def test_another_process_gives_away_neither_its_files_nor_its_environment(sandbox, job, monkeypatch):
    monkeypatch.setenv("DEPLOY_NOTE", "private-text")
    with subprocess.Popen(["sleep", "30"], cwd=job.workspace.parent) as other:
        proc = f"/proc/{other.pid}"
        command = f"env; cat {proc}/environ {proc}/cwd/openclaw.json {proc}/root{job.workspace.parent}/openclaw.json"
        output = run(sandbox, command, job).output
        other.kill()
    assert "PATH=" in output
    assert "private-text" not in output


def test_a_socket_outside_is_closed_but_the_commands_own_works(sandbox, job, tmp_path, monkeypatch):
    connect = f"{PYTHON} -c 'import socket; s = socket.socket(socket.AF_UNIX); %s'"
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("agent.sock")
        server.listen()
        monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "agent.sock"))
        reach = f"cd {tmp_path} && " + connect % 's.connect("agent.sock")'
        assert run(available("off"), reach, job).exit_code == 0
        assert run(sandbox, reach, job).exit_code == 1
    own = 'cd "$(mktemp -d)" && ' + connect % 's.bind("s"); s.listen(); socket.socket(socket.AF_UNIX).connect("s")'
    assert run(sandbox, own, job).exit_code == 0


def test_nothing_that_a_command_changes_lasts(sandbox, job, tmp_path):
    outside = put(tmp_path / "outside", "kept")
    before = outside.stat()
    ran = run(sandbox, f"echo new > {job.workspace}/made && chmod +x made && rm notes && cat made", job)
    run(sandbox, f"f={outside}; chmod 0 $f; touch $f; truncate -s0 $f; echo x >> $f; rm $f", job)
    assert (ran.exit_code, ran.output) == (0, "new\n")
    assert (job.workspace / "notes").exists()
    assert not (job.workspace / "made").exists()
    assert (outside.read_text(), outside.stat().st_mode, outside.stat().st_mtime) == (
        "kept",
        *before[:1],
        before.st_mtime,
    )


def test_a_job_may_keep_its_writes_and_read_what_the_caller_opens(sandbox, job):
    skills = put(job.workspace.parent / "leadline/skills/one", "skill").parent
    private = replace(job.private, sealed=job.private.sealed[:1])
    run(
        sandbox,
        f"cat {skills}/one > made; echo x > {skills}/two",
        job,
        private=private,
        writes="keep",
        readable=(skills,),
    )
    assert (job.workspace / "made").read_text() == "skill"
    assert not (skills / "two").exists()


def test_only_files_that_the_command_wrote_are_collected(sandbox, job):
    wanted = [job.workspace / name for name in ("report.xml", "notes", "link")]
    command = f"echo '<x/>' > report.xml; ln -s {job.workspace.parent}/openclaw.json link"
    assert sandbox.run(command, job, timeout=60, collect=wanted).files == {wanted[0]: b"<x/>\n"}


@pytest.mark.parametrize("ending", ["sleep 60", "true"])
def test_no_process_survives_even_in_a_session_of_its_own(sandbox, job, ending):
    mark = f"sleep 59.{uuid.uuid4().int % 10**9}"
    ran = sandbox.run(f"(setsid {mark} &); sleep 0.1; echo started; {ending}", job, timeout=2)
    assert ran.exit_code == (0 if ending == "true" else None)
    assert eventually(lambda: not is_running(mark))


def test_too_many_processes_or_too_much_memory_stop_the_command(sandbox, job):
    assert (
        "more than 10 processes"
        in run(sandbox, "for i in {1..20}; do sleep 30 & done; wait", job, max_processes=10).output
    )
    hog = f"{PYTHON} -c 'import time; x = b\"x\" * 90_000_000; time.sleep(30)'"
    assert "more than 50 MiB" in run(sandbox, hog, job, max_memory_bytes=50 << 20).output


def test_the_network_is_on_unless_switched_off(sandbox, job):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert run(sandbox, command, job).exit_code == 0
        assert run(sandbox, command, job, network=False).exit_code == 1


def test_a_toolchain_in_the_gateways_state_runs(sandbox, job, monkeypatch):
    state = job.workspace.parent
    put(state / "tools/lang/lib/version", "9.1")
    put(state / "tools/lang/bin/lang", '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/version"').chmod(0o755)
    (state / "bin").mkdir()
    (state / "bin/lang").symlink_to(state / "tools/lang/bin/lang")
    monkeypatch.setenv("PATH", f"{state}/bin:{os.environ['PATH']}")
    assert run(sandbox, "lang; cat ../openclaw.json 2>/dev/null", job).output == "9.1"


def test_git_sees_a_clean_repository_and_a_clean_linked_worktree(sandbox, job, tmp_path):
    repo = Repo(job.workspace / "app")
    repo.commit({".gitignore": "node_modules/\n", "node_modules/a/index.js": "1", "a.txt": "a"}, "First")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    command = "git status --short; git diff-index --quiet HEAD && git log --format=%s"
    for cwd in (repo.path, tmp_path / "linked"):
        assert run(sandbox, command, job, cwd=cwd).output == "First\n"


def test_a_virtual_environment_with_an_editable_install_works(sandbox, job):
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", job.workspace / ".venv"], check=True)
    put(job.workspace / "src/app.py", "print('imported')")
    put(next(job.workspace.glob(".venv/lib/*/site-packages")) / "app.pth", str(job.workspace / "src"))
    command = ".venv/bin/python -c 'import app' && . .venv/bin/activate && python -c 'import app'"
    assert run(sandbox, command, job).output == "imported\n" * 2


def test_shared_memory_terminals_and_process_substitution_work(sandbox, job):
    code = "import multiprocessing as m, os; m.Lock(); os.openpty(); print(m.Pool(1).map(abs, [-1]))"
    assert run(sandbox, f"cat <({PYTHON} -c '{code}') 2>/dev/null >/dev/stdout", job).output == "[1]\n"


def test_a_file_in_tmp_that_the_command_names_can_be_rewritten_for_that_run(sandbox, job):
    path = put(Path("/tmp") / f"leadline-test-{uuid.uuid4().hex}", "old\n")
    try:
        assert run(sandbox, f"cat {path}; echo new > {path}; cat {path}", job, named=(path,)).output == "old\nnew\n"
        assert path.read_text() == "old\n"
    finally:
        path.unlink()


def test_a_project_too_large_to_copy_is_read_only(job, monkeypatch):
    sandbox = backend("landlock")
    monkeypatch.setattr(scratch, "MAX_FILES", 1)
    output = run(sandbox, "cat notes; echo x > made", job).output
    assert "public" in output
    assert "Permission denied" in output


def test_a_long_lived_process_talks_over_pipes_and_ends_when_killed(sandbox, job):
    mark = uuid.uuid4().hex
    with sandbox.launch([shutil.which("sh"), "-c", "read x; echo got $x; sleep 60; :", mark], job) as launch:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
        with subprocess.Popen(launch.argv, env=launch.env, cwd=launch.cwd, bufsize=0, **pipes) as child:
            child.stdin.write(b"one\n")
            assert child.stdout.readline() == b"got one\n"
            child.kill()
        assert eventually(lambda: not is_running(mark))


def test_the_self_test_passes_a_sandbox_and_fails_none(sandbox, job):
    assert self_test(sandbox, job.private) == []
    assert len(self_test(available("off"), job.private)) == 3


def test_a_bubblewrap_that_cannot_start_gives_way_to_landlock(tmp_path, monkeypatch):
    backend("landlock")
    put(tmp_path / "bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace'; exit 1").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert available("auto").name == "landlock"
    assert available("bubblewrap") is None
