"""The commands, mostly as whole processes."""

import io
import json
import signal
import subprocess
import sys

import pytest

from leadline.kernel.runs import operations
from leadline.plugin import cli
from leadline.plugin.app.run_checks import given_checks
from tests.support.gateway import eventually
from tests.support.kernel import HELLO, shell

WRITE = shell("echo hello > out.txt")
LEADLINE = (sys.executable, "-m", "leadline.plugin.cli")
CHECK = ("--check", json.dumps(HELLO))


@pytest.fixture
def leadline(rig, capsys, monkeypatch):
    monkeypatch.chdir(rig.workspace)

    def run(*words, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        code = cli.run([*words, "--json"])
        return code, json.loads(capsys.readouterr().out)

    return run


def test_a_plain_server_is_added_and_a_run_exits_0_only_when_done(rig, leadline):
    assert leadline("providers", "add", "--name", "plain", "--host", rig.model.url.removesuffix("/v1"), "--use")[0] == 0
    assert leadline("providers", "use", "plain", "--model", "m")[0] == 0
    assert [p["name"] for p in leadline("providers", "ls")[1]["providers"] if p["inUse"]] == ["plain"]
    outcomes = []
    for script, checks in ((["Done."] * 3, CHECK), ([WRITE, "Done."], CHECK), (["Done."], ())):
        rig.model.script(*script)
        code, run = leadline("run", "Put hello in out.txt", *checks)
        outcomes.append((code, run["status"]))
    assert outcomes == [(1, "failed"), (0, "done"), (1, "unverified")]
    assert [run["id"] for run in leadline("runs")[1]["runs"]] == [3, 2, 1]
    assert [step["tool"] for step in leadline("runs", "show", "2", "--since", "1")[1]["steps"]] == ["shell", "", ""]


@pytest.mark.parametrize(
    "words",
    [
        ("run", "x", "--check", "{"),
        ("run", "x", "--check", '{"kind": "vibes", "value": "good"}'),
        ("run", "x", "--max-steps", "0"),
        ("run", "x", "--agent", "../x"),
        ("runs", "continue", "99999999999999999999"),
        ("providers", "use", "nobody"),
    ],
)
def test_bad_input_is_an_error_that_asks_no_model(rig, leadline, words):
    code, reply = leadline(*words)
    assert (code, list(reply), rig.model.requests) == (2, ["error"], [])


def test_a_hypothesis_lends_its_acceptance(rig, leadline):
    leadline("create", "--id", "greet", "--data", json.dumps({"goal": "Greet", "acceptance": [HELLO]}))
    rig.model.script(WRITE, "Done.")
    assert leadline("run", "Greet", "--hypothesis", "greet")[1]["status"] == "done"


def test_each_agent_runs_on_its_own_model(rig, leadline):
    leadline("providers", "use", "local", "--model", "tiny", "--agent", "scout")
    assert leadline("run", "Look", "--agent", "scout")[1]["model"] == "local/tiny"
    agents = leadline("agents", "ls")[1]["agents"]
    assert [(a["name"], a["model"], a["runs"]) for a in agents] == [("main", "scripted", 0), ("scout", "tiny", 1)]


def test_a_killed_run_continues_without_repeating_its_last_call(rig, leadline):
    rig.model.script(shell("echo once >> log; sleep 200"), WRITE, "Done.")
    with subprocess.Popen([*LEADLINE, "run", "Greet", *CHECK], cwd=rig.workspace) as process:
        eventually((rig.workspace / "log").exists, timeout=90)
        assert operations.get(rig.kernel, 1).status == "running"
        process.kill()
    assert leadline("runs", "show", "1")[1]["exit"] == "crashed"
    assert leadline("runs", "continue", "1")[1]["status"] == "done"
    assert ((rig.workspace / "log").read_text(), "was interrupted" in rig.prompt()) == ("once\n", True)


def test_the_consoles_commands(rig, leadline):
    rig.model.script(*["Done."] * 3, WRITE, "Done.", WRITE, "Done.")
    expected = {
        "/help": "/sessions",
        "/continue": "no run yet",
        f"/check {json.dumps(HELLO)}": "1 check",
        "Put hello in out.txt": "Run 1 failed",
        "/continue use echo": "Run 1 done",
        "/work": "shell echo hello",
        "/diff": "+hello",
        "/undo": "Put 1 file back",
        "/retry": "Run 2 done",
        "/new": "new session",
        "/status": "No run yet",
        "/sessions HELLO": "Put hello",
        "/sessions zebra": "No session",
        "/open 1": "session 1",
        "/note Deploys go out on Tuesdays": "Noted",
        "/memory deploys": "Tuesdays",
        "/nonsense": "not a command",
    }
    replies = leadline("cli", typed="\n".join(expected))[1]["replies"]
    assert [reply for reply, words in zip(replies, expected.values(), strict=True) if words not in reply] == []


def test_ctrl_c_stops_the_step_and_not_the_console(rig):
    rig.model.script(shell("touch began; sleep 200"), "That is all.")
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": rig.workspace}
    # A shell starts its background jobs deaf to this signal, and the test run may be one.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*LEADLINE, "cli"], **options) as process:
        print("Wait a while", file=process.stdin, flush=True)
        eventually((rig.workspace / "began").exists, timeout=90)
        process.send_signal(signal.SIGINT)
        said = process.communicate("/continue\n", timeout=90)[0]
    assert ("Run 1 stopped" in said, "Run 1 unverified" in said, process.returncode) == (True, True, 0)


@pytest.mark.parametrize(
    ("typed", "kind"),
    [
        ("pytest -q", "tests"),
        ("make test", "command"),
        ("[ -f out.txt ]", "command"),
        ("{ cd docs; make; }", "command"),
        ("https://example.com/health", "url"),
        (' { "kind": "file", "value": "a;b" }', "file"),
        ('[{"file": "a"}]', "file"),
    ],
)
def test_a_check_is_a_command_or_json(rig, typed, kind):
    assert [check.kind for check in given_checks(rig.app, [typed])] == [kind]


def test_a_question_or_a_greeting_prints_its_answer_alone_and_exits_0(rig, capsys, monkeypatch):
    monkeypatch.chdir(rig.workspace)
    for goal in ("What is in this folder?", "hello"):
        rig.model.script("Nothing much.")
        assert (cli.run(["run", goal]), *capsys.readouterr()) == (0, "Nothing much.\n", "")


def test_a_run_can_be_diffed_and_undone_later(rig, leadline):
    rig.model.script(WRITE, "Done.")
    run = leadline("run", "Greet", "--check", "grep -q hello out.txt")[1]
    assert (run["status"], run["changed"]) == ("done", [{"path": "out.txt", "how": "added", "lines": [1, 0]}])
    assert "+hello" in leadline("kernel", "runs", "diff", "1")[1]["diff"]
    assert (leadline("kernel", "runs", "undo", "1")[1]["undone"], list(rig.workspace.iterdir())) == (1, [])


def test_a_model_that_the_host_does_not_list_gets_a_warning_and_one_can_be_chosen_for_a_conversation(rig, leadline):
    assert leadline("providers", "use", "local", "--model", "scripted")[1]["warning"] is None
    assert "It has scripted" in leadline("providers", "use", "local", "--model", "scirpted")[1]["warning"]
    rig.model.script("Hello.")
    listed, changed, _ = leadline("cli", typed="/model\n/model local/scripted\nhi")[1]["replies"]
    assert ("offers scripted" in listed, "⚠" in changed, rig.model.requests[0]["model"]) == (True, False, "scripted")
    assert leadline("agents", "ls")[1]["agents"][0]["model"] == "scirpted"
