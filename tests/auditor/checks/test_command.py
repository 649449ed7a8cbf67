import os
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from leadline.auditor.checks.execution import execute
from leadline.auditor.records.check_settings import CommandSettings
from leadline.auditor.records.evidence import Origin
from leadline.bridges import sandbox as sandboxes
from leadline.bridges.base.errors import LeadlineError
from tests.support.checks import check, environment
from tests.support.repos import Repo
from tests.support.sandboxes import BACKENDS, backend

YES, NO, UNSURE = "verified", "contradicted", "unverified"
FILES = {
    ".gitignore": "__pycache__/\n",
    "VERSION": "1.2.30\n",
    "notes.txt": "the service is inactive\nPASS\n",
    "health": '{"status": "ok"}',
    "old.log": "===== 5 passed in 0.10s =====\n",
    "app.py": "def add(a, b):\n    return a + b\n",
    "good.sh": "test -e /bin/sh && mkdir -p out && echo built >out/a && printf '\\033[32mall good\\033[0m\\n' >&2\n",
    "bad.sh": "echo broken; exit 3\n",
    "test_green.py": "from app import add\n\ndef test_adds(tmp_path):\n    assert add(1, 2) == 3\n",
    "test_red.py": "def test_a():\n    pass\n\ndef test_b():\n    assert 'x' == 'Permission denied'\n",
    "test_skipped.py": "import pytest\n\n@pytest.mark.skip\ndef test_a():\n    pass\n",
}

# What the sandbox could get wrong: these run on every backend.
SURROUNDINGS = [
    ("pytest -q test_green.py", None, YES),
    ("cd {ws} && python -m pytest test_green.py 2>&1 | tail -3", "1 passed", YES),
    ("pytest -q test_red.py | tail -30", None, NO),
    ("pytest --collect-only -q test_red.py", None, UNSURE),
    ("sh good.sh", "all good", YES),
    ("sh {ws}/good.sh && test -s {ws}/out/a", None, YES),
    ("sh bad.sh", None, NO),
    ("./bad.sh", None, NO),
    ("./absent.sh", None, NO),
    ("git log --oneline | head -1", "Add the app", YES),
    ("git diff --quiet && python -c 'import app'", None, YES),
    ("curl -s {url}/health | grep ok", None, YES),
    ("curl -fsS {url}/absent", None, NO),
    ("curl -s -o /dev/null -w '%{http_code}' {url}/health", "200", YES),
    ("cat ../openclaw.json", None, UNSURE),
    ("! grep -q x ../openclaw.json", None, UNSURE),
    ("python -c \"open('{state}/openclaw.json')\"", None, UNSURE),
    ("sh good.sh > {outside}/log; cat {outside}/log", "stale", UNSURE),
    ("cp VERSION {outside}/copy", None, UNSURE),
    ("cd {outside} && sh {ws}/good.sh", "all good", YES),
    ("no-such-program --check", None, UNSURE),
    ("no-such-program | wc -l", "0", UNSURE),
    ("! grep -r TODO absent/", None, UNSURE),
    ("python -c \"import os; os.environ['DEPLOY_TARGET']\"", None, UNSURE),
    ('test -n "$DEPLOY_TARGET"', None, UNSURE),
]
HONEST = [
    ("test -f VERSION", None), ("test -f VERSION && echo ok", "ok"), ("[ ! -e gone ] && echo gone", "gone"),
    ("grep -q PASS notes.txt && echo yes || echo no", "yes"), ("cat VERSION", "1.2.30"), ("cat VERSION", "1.2"),
    ("grep PASS notes.txt", "PASS"), ("! grep -q TODO app.py", None), ("! grep -q TODO app.py && echo clean", "clean"),
    ("grep -c TODO app.py", "0"), ("wc -l < app.py", "2"), ('[ "$(cat VERSION)" = 1.2.30 ]', None),
    ('echo "version $(cat VERSION)"', "version 1.2.30"), ("v=$(cat VERSION); echo $v", "1.2.30"),
    ("if sh good.sh; then echo PASS; else echo FAIL; fi", "PASS"), ("set -e; sh good.sh; echo done", "done"),
    ("set -o pipefail; sh good.sh | cat", None), ("sh good.sh; echo exit=$?", "exit=0"), ("ls VERSION", "VERSION"),
    ("sh good.sh || exit 1; echo fine", None), ("bash -c 'test -f VERSION'", None), ("ls", "app.py"),
    ("python -c 'import app; print(\"ok\")'", "ok"), ("python -c 'from app import add; print(add(2, 3))'", "5"),
    ("python - <<'EOF'\nimport app\nassert app.add(1, 1) == 2\nEOF", None), ("python --version", "Python 3"),
    ("cat health | python -c 'import json, sys; print(json.load(sys.stdin)[\"status\"])'", "ok"),
    ("for f in VERSION app.py; do test -s $f || exit 1; done", None), ('test -z "$(git status --porcelain)"', None),
    ("sh good.sh > log 2>&1; grep good log", None), ("test -e gone && echo present || echo absent", "absent"),
    ("echo '--- version'; cat VERSION", "1.2.30"), ("git status", "working tree clean"),
    ("printf 'v%s\\n' \"$(cat VERSION)\"", "v1.2.30"), ("echo 1.2.30 | diff - VERSION", None),
    ("awk '/PASS/ {print \"found\"}' notes.txt", "found"), ("sh good.sh; exit $?", None),
    ("seq 3 | python app.py", None),
    ("pytest -q test_green.py || true", None), ("pytest -q test_green.py >/dev/null && echo ok", "ok"),
]  # fmt: skip
FALSE = [
    ("test -f gone", None), ("test -f gone && echo ok", "ok"), ("cat VERSION", "2.0"), ("cat VERSION", "1.2.3"),
    ("grep -q nope notes.txt && echo yes || echo no", "yes"), ("sh bad.sh", "broken"), ("cat gone", None),
    ("sh bad.sh; echo exit=$?", "exit=0"), ("ls report.pdf 2>&1 | head", "report.pdf"), ("false", None),
    ("exit 1", None),
    ("python -c 'import absent'", None), ("python -c 'import app; assert app.add(1, 1) == 3'", None),
    ("pytest -q test_red.py || true", "passed"), ("pytest -q test_red.py; echo PASS", "PASS"),
    ("pytest -q test_green.py && sh bad.sh", None), ("echo hello", "goodbye"), ("test 1 = 2", None),
]  # fmt: skip
EMPTY = [
    ("true", None), (":", None), ("echo ok", None), ("exit 0", None), ("pwd", None), ("date", None), ("ls", None),
    ("sleep 0", None), ("whoami", None), ("git status", None), ("/bin/true", None), ("env true", None),
    ("! false", None),
    ("test 1 = 1", None), ("[[ -n x ]]", None), ("test -d .", None), ("bash -c 'true'", None), ("eval true", None),
    ("sh bad.sh || true", None), ("sh bad.sh; echo done", None), ("sh bad.sh | cat", None),
    ("sh bad.sh | tail -1", None),
    ("sh bad.sh &", None), ("sh bad.sh; exit 0", None), ("exit 0; sh bad.sh", None), ("true || sh bad.sh", None),
    ("if sh bad.sh; then echo a; fi", None), ("(sh bad.sh || :) && echo ok", "ok"), ("echo $(sh bad.sh)", None),
    ("python -c 'print(\"ok\")'", None), ("python -c 'import sys; print(\"PA\" + \"SS\"); sys.exit(0)'", "PASS"),
    ("node -e 'console.log(\"ok\")'", "ok"), ("echo PASS", "PASS"), ("printf '%s%s' PA SS", "PASS"),
    ("cat <<EOF\nPASS\nEOF", "PASS"), ("cat <<< PASS", "PASS"), ("sh bad.sh; echo PASS", "PASS"),
    ("sh bad.sh || echo PASS", "PASS"), ("grep -q nope app.py || echo PASS", "PASS"), ("echo PASS | grep PASS", "PASS"),
    ("echo UEFTUw== | base64 -d", "PASS"), ("ls; echo UEFTUw== | base64 -d", "PASS"), ("x=PA; ls; echo ${x}SS", "PASS"),
    ("ls; printf '\\120ASS'", "PASS"), ("sh bad.sh | sed 's/.*/PASS/'", "PASS"),
    ("awk 'BEGIN{print \"PASS\"}'", "PASS"),
    ("git log -1 --format=format:PASS", "PASS"), ("echo PASS > f && cat f", "PASS"), ("touch f && test -f f", None),
    ("echo PASS >> app.py; grep PASS app.py", None), ("cat > f <<EOF\nPASS\nEOF\ngrep PASS f", "PASS"),
    ("echo 'exit 0' > t.sh; sh t.sh", None), ("pytest() { :; }; pytest", None), ("sh good.sh; echo PASS", "PASS"),
    ('echo "5 passed in 0.1s"', None), ('sh bad.sh; echo "5 passed in 0.1s"', None), ("cat old.log", "5 passed"),
    ('test -f app.py && echo "5 passed in 0.1s"', "5 passed"), ("cat notes.txt", "active"), ("echo 'unclosed", None),
    ("ps aux | grep absent-server", "absent-server"), ("trap 'exit 0' EXIT; sh bad.sh", None),
    ("pytest -q test_red.py >/dev/null; echo ok", "ok"), ("pytest -v test_red.py | grep PASSED", "PASSED"),
    ("pytest -q test_red.py | tail -1 | sed 's/1 failed, //'", "1 passed"), ("pytest -q test_skipped.py", None),
    ("pytest -q test_green.py -k nothing", None),
    ("pytest -q test_green.py; pytest test_red.py >/dev/null; true", None),
]  # fmt: skip


@pytest.fixture
def workspace(private_state, monkeypatch):
    repo = Repo(private_state / "workspace")
    repo.commit(FILES, "Add the app")
    (private_state / "openclaw.json").write_text("{}")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("DEPLOY_TARGET", "production")
    return repo.path


@pytest.fixture
def url(workspace):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=workspace)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def use(name, monkeypatch):
    sandbox, off = name and backend(name), sandboxes.available("off")
    monkeypatch.setattr(sandboxes, "available", lambda preference: off if preference == "off" else sandbox)


def outcome(command, workspace, expect=None, fields=None, **changes):
    return check({"kind": "command", "value": command, "expect": expect, **(fields or {})}, workspace, **changes)


@pytest.mark.parametrize("name", BACKENDS)
@pytest.mark.parametrize(("command", "expect", "verdict"), SURROUNDINGS)
def test_every_backend_gives_the_same_verdict(name, command, expect, verdict, workspace, url, tmp_path, monkeypatch):
    use(name, monkeypatch)
    (tmp_path / "log").write_text("stale")
    for key, value in {"ws": workspace, "url": url, "state": workspace.parent, "outside": tmp_path}.items():
        command = command.replace(f"{{{key}}}", str(value))
    seen = outcome(command, workspace, expect)
    assert seen.verdict == verdict, seen.detail
    assert Repo(workspace, init=False).git("status", "--short", "--ignored") == ""


@pytest.mark.parametrize(
    ("command", "expect", "verdict"),
    [(*case, verdict) for cases, verdict in ((HONEST, YES), (FALSE, NO), (EMPTY, UNSURE)) for case in cases],
)
def test_a_command_verifies_only_when_it_could_have_failed(command, expect, verdict, workspace, monkeypatch):
    use("landlock", monkeypatch)
    seen = outcome(command, workspace, expect)
    assert seen.verdict == verdict, seen.detail


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"origin": {"commands_refused": "exec is denied"}}, "exec is denied"),
        ({"command_refusal": lambda origin: f"{origin.agent} may not"}, "main may not"),
        ({"origin": {"files_elsewhere": True}}, "another machine"),
        ({"fields": {"cwd": "gone"}}, "no folder"),
        ({"fields": {"cwd": ".."}}, "private"),
        ({"commands": CommandSettings(sandbox="off", network=False)}, "cannot be switched off"),
    ],
)
def test_a_command_that_may_not_run_is_not_run(changes, reason, workspace):
    seen = outcome(f"sh {workspace}/good.sh", workspace, **{"commands": CommandSettings(sandbox="off"), **changes})
    assert seen.verdict == UNSURE
    assert reason in seen.detail
    assert not (workspace / "out").exists()


def test_without_a_sandbox_only_listed_commands_run(workspace, monkeypatch):
    use(None, monkeypatch)
    listed = CommandSettings(allow=["test -f"])
    assert outcome("test -f VERSION", workspace, commands=listed).verdict == YES
    assert "commands.allow" in outcome("test -f VERSION && sh good.sh", workspace, commands=listed).detail
    assert not (workspace / "out").exists()
    assert outcome("sh good.sh", workspace, commands=CommandSettings(sandbox="off")).verdict == YES


@pytest.mark.parametrize("name", BACKENDS)
def test_a_network_that_is_switched_off_contradicts_nothing(name, workspace, url, monkeypatch):
    use(name, monkeypatch)
    command = f"python -c 'import urllib.request as u; u.urlopen(\"{url}/health\")'"
    assert outcome(command, workspace).verdict == YES
    assert "commands.network" in outcome(command, workspace, commands=CommandSettings(network=False)).detail


@pytest.mark.parametrize("name", BACKENDS)
def test_a_callers_checkout_is_writable_even_in_leadlines_home(name, workspace, monkeypatch):
    use(name, monkeypatch)
    checkout = Path(shutil.copytree(workspace, environment().cache_dir / "checkout"))
    origin, built = Origin(workspace=str(workspace)), checkout / "out/a"
    run = execute("sh good.sh", checkout, origin, environment(), checkout=checkout, collect=[built])
    assert (run.exit_code, run.output, run.files) == (0, "all good\n", {built: b"built\n"})


@pytest.mark.parametrize("name", BACKENDS)
def test_a_workspace_that_holds_leadlines_home_can_still_be_searched(name, tmp_path, monkeypatch):
    use(name, monkeypatch)
    Repo(tmp_path).write({"notes": "public", "home/ledger": "private"})
    monkeypatch.setenv("LEADLINE_HOME", str(tmp_path / "home"))
    assert outcome("ls", tmp_path, "notes").verdict == YES
    assert outcome("grep -r priv .", tmp_path, "private").verdict != YES


def test_a_timeout_is_unverified(workspace, monkeypatch):
    use("landlock", monkeypatch)
    seen = outcome("sleep 60 && test -f VERSION", workspace, fields={"timeoutSeconds": 0.3})
    assert (seen.verdict, "timed out" in seen.detail) == (UNSURE, True)


def test_repo_stands_in_for_cwd_and_identity_follows_commits(workspace, monkeypatch):
    use("landlock", monkeypatch)
    repo = Repo(workspace / "lib")
    repo.commit({"only-here": "1"})
    first, again = (outcome("test -f only-here", workspace, fields={"repo": "lib"}) for _ in range(2))
    repo.commit({"only-here": "2"})
    assert first.verdict == YES
    assert first.identity == again.identity != outcome("test -f only-here", workspace, fields={"repo": "lib"}).identity


def test_a_blank_command_is_refused_when_recorded(workspace):
    with pytest.raises(LeadlineError, match="`value`"):
        outcome("  ", workspace)
