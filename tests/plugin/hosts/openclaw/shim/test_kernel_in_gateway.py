"""`/planner run` in a real gateway, on the gateway's own model."""

import json

import pytest

from tests.support.gateway import GATEWAY_MARKS, MEMBER, Gateway, eventually
from tests.support.repos import Repo
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        Repo(gateway.workspace).commit({"README.md": "A project\n"})
        gateway.write_config()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        gateway.start()
        gateway.rpc("planner.status")
        yield gateway


def act(tool, **arguments):
    return json.dumps({"tool": tool, **arguments})


def test_a_run_answers_at_once_and_sends_its_result_with_a_branch(gateway):
    plan = act("plan", steps=["Write it"], checks=[{"kind": "command", "value": "grep -q hello out.txt"}])
    gateway.model.script(plan, act("shell", command="echo hello > out.txt"), act("finish", message="I wrote out.txt."))
    gateway.telegram.say("/planner run Put hello in out.txt")
    gateway.telegram.wait_for("Run 1 has started", timeout=60)
    result = gateway.telegram.wait_for("Run 1 done", timeout=90)
    assert (result.chat, "grep -q hello" in result.text, "leadline/run-1" in result.text) == (OPERATOR, True, True)
    assert Repo(gateway.workspace, init=False).git("show", "leadline/run-1:out.txt") == "hello"
    assert not (gateway.workspace / "out.txt").exists()
    assert len(gateway.telegram.messages) == 2


def test_someone_who_is_no_operator_cannot_start_a_run(gateway):
    gateway.telegram.say("/planner run Delete everything", MEMBER)
    assert gateway.telegram.wait_for("Only an operator", timeout=60).chat == MEMBER


def test_a_grant_is_asked_once_and_its_button_continues_the_run(gateway):
    outside = gateway.folder / "elsewhere.txt"
    gateway.model.script(act("write", path=str(outside), content="hello"), "Done.")
    check = json.dumps({"kind": "file", "value": str(outside)})
    gateway.telegram.say(f"/planner run Write the other file --check {check}")
    request = gateway.telegram.wait_for("Run 2 waiting", timeout=90)
    gateway.rpc("planner.audit")
    assert not outside.exists()
    gateway.telegram.press(request, "Approve")
    gateway.telegram.wait_for("Run 2 done", timeout=90)
    assert sum("asks to write" in message.text for message in gateway.telegram.messages) == 1


def test_a_run_from_the_web_chat_can_be_stopped_and_continued(gateway):
    gateway.model.script(act("shell", command="touch began; sleep 200"), "That is all.")
    assert "Run 3 has started" in gateway.chat("/planner run Wait a while")
    eventually((gateway.state / "leadline-worktrees/run-3/began").exists, timeout=60)
    assert "stopping" in gateway.chat("/planner stop")
    gateway.telegram.wait_for("Run 3 stopped", timeout=60)
    gateway.chat("/planner continue 3")
    gateway.telegram.wait_for("Run 3 unverified", timeout=60)
    assert "3 unverified" in gateway.chat("/planner runs")
