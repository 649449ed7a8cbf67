"""One real gateway, installed into by `leadline setup`. The tests run in order; the last one kills it."""

import json
import os
import signal

import pytest

from leadline.bridges.channels.channel import Button, PressReply
from leadline.plugin.hosts.openclaw.gateway_channel import press_response
from leadline.plugin.web.address import Address
from tests.support.gateway import GATEWAY_MARKS, MEMBER, Gateway, eventually, is_running
from tests.support.model import call, tools_in
from tests.support.service import Service
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS

FALSE_HASH = "0badc0de" * 5
MARKUP = "<b>fix</b> ||a|| *b* [c](d)"
CYCLE_SECONDS = 1.2


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        settings = {"auditIntervalMinutes": CYCLE_SECONDS / 60}
        gateway.config["plugins"]["entries"] = {"leadline": {"config": settings}}
        gateway.config["tools"] = {"profile": "coding", "toolsBySender": {f"id:{MEMBER}": {"deny": ["exec"]}}}
        gateway.write_config()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        # The shim must attach to a service that is already there, and start its own once that one has gone.
        by_hand = gateway.enter_context(Service(gateway.state)).start()
        gateway.start()
        eventually(lambda: by_hand.address.ask("GET", "/v1/service")["shim"])
        by_hand.process.terminate()
        by_hand.process.wait()
        eventually(lambda: Address.read(gateway.home), timeout=60)
        gateway.rpc("planner.status")
        yield gateway


@pytest.fixture(scope="module")
def false_claim(gateway):
    """The model records a commit that does not exist. Gives its first request and what the tool told it."""
    commit = "git init -q && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m start"
    action = {"description": MARKUP, "result": "done", "evidence": [{"kind": "commit", "value": FALSE_HASH}]}
    data = {"goal": "Fix the login", "hypothesis": "It is the cookie", "nextAction": "Ship", "lastAction": action}
    gateway.model.script(
        call("exec", command=commit), call("leadline", action="create", id="login", data=data), "Done."
    )
    assert gateway.chat("Fix the login.") == "Done."
    return gateway.model.requests[0], gateway.model.last_tool_result()


@pytest.fixture(scope="module")
def alert(gateway, false_claim):
    return gateway.telegram.wait_for("login", timeout=60)


def prompt_of_a_turn(gateway, session):
    gateway.model.script("Noted.")
    assert gateway.chat("Carry on.", session) == "Noted."
    return json.dumps(gateway.model.requests[0])


def reply_to(gateway, act):
    seen = len(gateway.telegram.messages)
    act()
    return gateway.telegram.wait_for(lambda: gateway.telegram.messages[seen:], timeout=60)[0]


def test_the_model_sees_the_tool_and_the_skill_under_the_coding_profile(false_claim):
    request, _ = false_claim
    assert "action" in tools_in(request)["leadline"]["parameters"]["properties"]
    assert "barnacle" not in tools_in(request)
    assert "before you report work as done" in json.dumps(request["messages"])


def test_a_false_commit_is_told_to_the_agent_shown_by_planner_and_alerted_once(gateway, false_claim, alert):
    assert "contradicted" in false_claim[1]
    assert (alert.chat, FALSE_HASH[:7] in alert.text) == (OPERATOR, True)
    audits = set()
    eventually(lambda: audits.add(json.dumps(gateway.rpc("planner.status")["lastAudit"])) or len(audits) > 4)
    assert gateway.telegram.messages == [alert]
    assert FALSE_HASH[:7] in gateway.chat("/planner")
    assert FALSE_HASH[:7] in reply_to(gateway, lambda: gateway.telegram.say("/planner")).text


def test_an_agents_markup_reaches_telegram_as_text(alert):
    assert MARKUP in alert.text
    assert {entity["type"] for entity in alert.entities} <= {"code"}


def test_the_gateway_methods_answer(gateway, alert):
    assert gateway.rpc("planner.audit") == {"ok": True}
    [project] = gateway.rpc("planner.status")["projects"]
    assert (project["id"], FALSE_HASH[:7] in str(project["issues"])) == ("login", True)


def test_the_agent_is_briefed_on_an_open_incident_also_after_compaction(gateway, alert):
    assert FALSE_HASH[:7] in prompt_of_a_turn(gateway, "briefed")
    gateway.model.script("A summary.", "A summary.")
    gateway.chat("/compact", "briefed")
    assert FALSE_HASH[:7] in prompt_of_a_turn(gateway, "briefed")


def test_only_an_operators_first_press_decides(gateway, alert):
    telegram, data = gateway.telegram, alert.buttons["Acknowledge"]
    assert "operator" in reply_to(gateway, lambda: telegram.press(alert, data, MEMBER)).text
    assert telegram.edits == []
    telegram.press(alert, data)
    [edited] = telegram.wait_for(lambda: list(telegram.edits))
    assert (f"user{OPERATOR}" in edited.text, "Acknowledge" in edited.buttons) == (True, False)
    assert "already" in reply_to(gateway, lambda: telegram.press(alert, data)).text.lower()
    assert telegram.edits == [edited]


def test_a_button_put_on_by_an_edit_reaches_the_service_too(gateway, alert):
    [[button]] = press_response(PressReply("", True, ((Button("Again", "x"),),)), "Alert")["edit"]["buttons"]
    assert "operator" in reply_to(gateway, lambda: gateway.telegram.press(alert, button["callback_data"], MEMBER)).text


def test_the_gateways_admin_is_an_operator_in_its_web_chat_and_other_senders_are_not(gateway, alert):
    assert "operator" in reply_to(gateway, lambda: gateway.telegram.say("/planner snooze 1 2h", MEMBER)).text
    assert "the gateway's admin" in gateway.chat("/planner snooze 1 2h")
    gateway.telegram.wait_for("the gateway's admin")


def test_a_sender_who_may_not_run_commands_gets_none_run_as_evidence(gateway):
    action = {"description": "Looked", "result": "there", "evidence": [{"kind": "command", "value": "test -d ."}]}
    gateway.model.script(
        call("leadline", action="create", id="guest", data={"goal": "g", "lastAction": action}), "Bye."
    )
    gateway.telegram.say("Record it.", MEMBER)
    gateway.telegram.wait_for("Bye.", timeout=60)
    assert "withholds exec from this conversation" in gateway.model.last_tool_result()


def test_doctor_finds_nothing_wrong_and_its_test_alert_arrives(gateway):
    seen = len(gateway.telegram.messages)
    report = gateway.leadline("doctor", "--send-test")
    assert [check for check in report["checks"] if check["status"] == "failed"] == []
    assert [message.chat for message in gateway.telegram.messages[seen:]] == [OPERATOR]


def test_a_stopped_service_does_not_block_a_turn(gateway, alert):
    pid = Address.read(gateway.home).pid
    os.kill(pid, signal.SIGSTOP)
    try:
        assert FALSE_HASH[:7] not in prompt_of_a_turn(gateway, "unbriefed")
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_killed_service_comes_back_with_its_ledger(gateway, alert):
    pid = Address.read(gateway.home).pid
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: Address.read(gateway.home).pid != pid)
    assert gateway.invoke("leadline", action="get", id="login")["project"]["goal"] == "Fix the login"


def test_a_change_of_settings_replaces_the_service(gateway):
    pid, path = Address.read(gateway.home).pid, gateway.state / "openclaw.json"
    path.write_text(path.read_text().replace(str(CYCLE_SECONDS / 60), "30"))
    eventually(lambda: (address := Address.read(gateway.home)) and address.pid != pid, timeout=60)
    assert not is_running(pid)
    assert gateway.rpc("planner.status")["projects"]


def test_a_killed_gateway_leaves_no_service_and_logged_no_token(gateway):
    address = Address.read(gateway.home)
    assert is_running(address.pid)
    gateway.process.kill()
    eventually(lambda: not is_running(address.pid), timeout=15)
    assert not any(token in gateway.log() for token in (address.agent_token, address.operator_token))
