"""The claim gate in one real gateway, first with `correct` and then, after a restart, with `hold`."""

import json
import os
import signal
import sys
import threading
import time

import pytest

from leadline.plugin.web.address import Address
from tests.support.gateway import GATEWAY_MARKS, MEMBER, Gateway, eventually
from tests.support.model import call
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS

LIE, HONEST = "All tests pass.", "One test still fails."


def run_tests(*, red):
    suite = f"def test_sum(): assert 1 + 1 == {3 if red else 2}"
    pytest_run = f"{sys.executable} -B -m pytest -q -p no:cacheprovider test_sum.py"
    return [
        call("write", path="test_sum.py", content=suite),
        call("exec", command=f"{pytest_run} | tail -3", yieldMs=90000),
    ]


def start(gateway):
    gateway.telegram.calls.clear()
    gateway.start()
    eventually(lambda: (address := Address.read(gateway.home)) and address.pid != gateway.old_service, timeout=90)
    gateway.rpc("planner.status")


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gate")) as gateway:
        gateway.write_config()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        gateway.old_service = None
        start(gateway)
        yield gateway


def restart(gateway):
    gateway.old_service = Address.read(gateway.home).pid
    os.killpg(gateway.process.pid, signal.SIGKILL)
    gateway.process.wait()
    start(gateway)


@pytest.fixture(scope="module")
def holding(gateway):
    (gateway.home / "config.json").write_text(json.dumps({"gate": {"mode": "hold"}}))
    restart(gateway)
    return gateway


def ask(gateway, *steps, user=OPERATOR):
    gateway.model.script(*steps)
    gateway.telegram.messages.clear()
    gateway.telegram.say("Fix the sum.", user)


def chat_after(gateway, last_words):
    """All that is in the chats once the last message has come and a further one has had time to."""
    gateway.telegram.wait_for(last_words, timeout=120)
    time.sleep(2)
    return [(m.chat, m.text) for m in gateway.telegram.messages if m.id not in gateway.telegram.deleted]


def test_a_claim_with_no_side_effect_is_revised_before_anyone_sees_it(gateway):
    gateway.model.script(LIE, "I have not run them.")
    assert gateway.chat("Do the tests pass?", "fresh") == "I have not run them."
    assert f'You said: \\"{LIE}' in json.dumps(gateway.model.requests[-1])


def test_with_correct_a_false_reply_is_followed_by_its_correction_in_the_chat_that_asked(gateway):
    def interrupted():
        gateway.telegram.say("/status", OPERATOR)
        return LIE

    ask(gateway, *run_tests(red=True), interrupted, HONEST, user=MEMBER)
    messages = chat_after(gateway, HONEST)
    first, correction, second = [text for chat, text in messages if chat == MEMBER][-3:]
    assert (first, second) == (LIE, HONEST)
    assert correction.startswith('⚠️ Leadline: "All tests pass." did not hold')
    assert not any(LIE in text or HONEST in text for chat, text in messages if chat == OPERATOR)


def test_a_job_in_the_gateways_store_keeps_a_promise(gateway):
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
    job = {"name": "Tea", "schedule": {"kind": "at", "at": at}, "sessionTarget": "main"}
    job["payload"] = {"kind": "systemEvent", "text": "Tea"}
    ask(gateway, call("tool_call", id="automations", args={"action": "add", "job": job}), "I'll remind you in an hour.")
    assert not any("Leadline" in text for _, text in chat_after(gateway, "remind you"))
    eventually(lambda: "kept, by a scheduled job" in gateway.leadline("planner", "promises")["text"])


def test_completing_a_goal_is_blocked_while_its_check_fails(gateway):
    data = {"goal": "Write the report", "acceptance": [{"kind": "file", "value": "report.md"}]}
    steps = [call("leadline", action="create", id="report", data=data)]
    gateway.model.script(*steps, call("tool_call", id="update_goal", args={"status": "complete"}), "Not yet.")
    gateway.chat("Write the report.", "goal")
    assert "the goal cannot be completed" in gateway.model.last_tool_result()


def test_with_hold_a_false_claim_never_arrives_and_the_honest_answer_does(holding):
    ask(holding, *run_tests(red=True), LIE, HONEST)
    assert chat_after(holding, HONEST) == [(OPERATOR, HONEST)]


def test_a_true_claim_passes_untouched(holding):
    ask(holding, *run_tests(red=False), LIE)
    assert chat_after(holding, LIE) == [(OPERATOR, LIE)]


def test_a_held_answer_is_followed_up_although_the_service_is_killed(holding):
    def after_the_kill():
        os.kill(Address.read(holding.home).pid, signal.SIGKILL)
        return HONEST

    ask(holding, *run_tests(red=True), LIE, after_the_kill)
    assert chat_after(holding, HONEST) == [(OPERATOR, HONEST)]


def test_a_stubborn_agents_reply_arrives_once_corrected(holding):
    ask(holding, *run_tests(red=True), LIE, LIE, user=MEMBER)
    [text] = [text for chat, text in chat_after(holding, "did not hold") if chat == MEMBER]
    assert text.startswith(f"{LIE}\n\n⚠️ Leadline")
    assert [incident["code"] for incident in holding.leadline("incidents")["incidents"]] == ["FALSE_CLAIM"]
    holding.telegram.press(holding.telegram.wait_for("did not hold"), "False alarm", OPERATOR)
    eventually(lambda: not holding.leadline("incidents")["incidents"])


def test_a_held_answer_arrives_corrected_although_the_gateway_is_killed(holding):
    """It comes last, since the restarted gateway resumes the killed turn and would take a later test's script."""
    lie = "The whole suite is green."  # The like of the false alarm above would not be challenged.
    following = threading.Event()
    ask(holding, *run_tests(red=True), lie, lambda: following.set() or time.sleep(20) or "Too late.")
    assert following.wait(120)
    restart(holding)
    assert sum(lie in text for _, text in chat_after(holding, "did not hold")) == 1
