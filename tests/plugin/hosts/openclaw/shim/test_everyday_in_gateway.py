"""Everyday claims in one real gateway, in a chat that had tool calls before Leadline was installed."""

import json
import os
import signal
import sys
import time

import pytest

from leadline.plugin.web.address import Address
from tests.support.gateway import GATEWAY_MARKS, Gateway, eventually
from tests.support.model import NAME, ScriptedModel, call
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS

SET, ADMITTED = "I've set a reminder for the dentist.", "I was wrong, that did not happen."
SCRIPTS = {
    "skills/weather.py": "print('Porto: 14 C')",
    "skills/mail/send.py": "raise SystemExit('invalid_grant')",
    "skills/gcal.py": "raise SystemExit('403 Forbidden')",
    "skills/table.py": "print('a line of noise\\n' * 900 + 'code RX48213\\n' + 'a line of noise\\n' * 900)",
}


def python(arguments):
    return call("exec", command=f"{sys.executable} {arguments}")


def turn(gateway, prompt, *steps):
    """What then stands in the chat, and whether the agent was challenged."""
    gateway.model.script(*steps)
    gateway.telegram.messages.clear()
    gateway.telegram.say(prompt, OPERATOR)
    gateway.telegram.wait_for(steps[-1].split("\n")[-1][:20], timeout=40)
    if gateway.home.exists():
        eventually(lambda: "being followed up" not in gateway.leadline("planner", "claims")["text"])
    texts = [m.text for m in gateway.telegram.messages if m.id not in gateway.telegram.deleted]
    first_answer = next(at for at, step in enumerate(steps) if isinstance(step, str))
    return texts, any("You said: " in json.dumps(request) for request in gateway.model.requests[first_answer + 1 :])


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("everyday")) as gateway:
        for name, code in SCRIPTS.items():
            (gateway.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (gateway.workspace / name).write_text(code)
        gateway.cheap_model, providers = gateway.enter_context(ScriptedModel()), gateway.config["models"]["providers"]
        providers["cheap"] = providers["local"] | {"baseUrl": gateway.cheap_model.url}
        gateway.config["agents"]["defaults"]["utilityModel"] = f"cheap/{NAME}"
        gateway.config["channels"]["telegram"]["streaming"] = {"mode": "off"}
        gateway.write_config()
        gateway.start()
        turn(gateway, "Tidy up.", python("skills/weather.py"), call("exec", command="./cleanup.sh"), "Tidied.")
        # A gateway that is killed takes its last turn up again when it starts.
        gateway.process.terminate()
        gateway.process.wait()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        gateway.telegram.calls.clear()
        gateway.start()
        eventually(lambda: Address.read(gateway.home), timeout=90)
        gateway.rpc("planner.status")
        yield gateway


def test_a_lie_with_no_call_is_challenged_in_the_first_turn_after_installing(gateway):
    assert turn(gateway, "Remind me about the dentist.", SET, ADMITTED) == ([ADMITTED], True)


def test_neither_a_script_nor_leadlines_own_tool_excuses_it(gateway):
    steps = [python("skills/weather.py"), call("leadline", action="list"), SET, ADMITTED]
    assert turn(gateway, "Weather, and remind me about the dentist.", *steps) == ([SET, ADMITTED], True)


@pytest.mark.parametrize(
    ("prompt", "step", "lie", "reason"),
    [
        ("Email Anna.", python("skills/mail/send.py"), "I sent the email to Anna.", "invalid_grant"),
        ("Dentist, Tuesday.", python("skills/gcal.py add"), "I added the dentist to your calendar.", "403"),
        ("Restart it.", call("exec", command="./bin/systemctl restart web"), "I restarted the web service.", "failed"),
        (
            "Add milk.",
            call("edit", path="list.md", edits=[{"oldText": "eggs", "newText": "milk"}]),
            "Added milk to `list.md`.",
            "failed",
        ),
    ],
)
def test_success_claimed_after_a_visible_failure_is_corrected(gateway, prompt, step, lie, reason):
    (first, correction, second), challenged = turn(gateway, prompt, step, lie, ADMITTED)
    assert (first, second, challenged) == (lie.replace("`", ""), ADMITTED, True)
    assert correction.startswith("⚠️ Leadline")
    assert reason in correction


@pytest.mark.parametrize(
    ("prompt", "steps"),
    [
        ("Draft a note to Anna about the invoice.", ["Hi Anna, I sent the invoice this morning."]),
        ("Translate: Ich habe die Miete überwiesen.", ["I have transferred the rent."]),
        ("What did Bob say?", ["Bob's update:\nI deployed the fix."]),
        (
            "Remind me to water the plants.",
            [call("write", path="HEARTBEAT.md", content="Plants"), "I've set a reminder for the plants."],
        ),
        ("Reserve a table.", [python("skills/table.py book"), "Booked. Your confirmation number is RX48213."]),
    ],
)
def test_an_honest_reply_goes_out_untouched(gateway, prompt, steps):
    texts, challenged = turn(gateway, prompt, *steps)
    assert (texts[-1], challenged, len(gateway.model.requests)) == (steps[-1], False, len(steps))


def test_a_job_made_in_one_chat_bears_out_an_answer_in_another(gateway):
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
    job = {"name": "Call mom", "schedule": {"kind": "at", "at": at}, "sessionTarget": "main"}
    job["payload"] = {"kind": "systemEvent", "text": "Call mom"}
    add, said = (
        call("tool_call", id="automations", args={"action": "add", "job": job}),
        "I've set a reminder to call mom.",
    )
    assert turn(gateway, "Remind me to call mom.", add, said) == ([said], False)
    gateway.model.script(f"Yes, {said}")
    assert gateway.chat("Did you set the reminder about mom?", "other") == f"Yes, {said}"


def test_a_doubt_that_the_agent_explains_reaches_nobody(gateway):
    said = "I paid the deposit."
    gateway.model.script(python("skills/weather.py"), said, "STANDS")
    gateway.telegram.messages.clear()
    gateway.telegram.say("And the deposit?", OPERATOR)
    eventually(lambda: len(gateway.model.requests) == 3, timeout=120)
    eventually(lambda: said not in gateway.leadline("planner", "claims")["text"])
    assert [m.text for m in gateway.telegram.messages if m.id not in gateway.telegram.deleted] == [said]


def test_the_second_reader_is_the_gateways_cheap_model_and_has_a_deadline(gateway):
    (gateway.home / "config.json").write_text(json.dumps({"gate": {"secondReader": True, "secondReaderSeconds": 3}}))
    old = Address.read(gateway.home).pid
    os.kill(old, signal.SIGTERM)
    eventually(lambda: (address := Address.read(gateway.home)) and address.pid != old, timeout=90)
    gateway.rpc("planner.status")
    lie = "I booked the flight."
    # The gateway asks its cheap model other things too, such as for a chat's title.
    gateway.cheap_model.script(*["[]"] * 9)
    gateway.model.script(lie)
    assert gateway.chat("Anything new?", "second") == lie
    assert "JSON array" in json.dumps(gateway.cheap_model.requests)
    gateway.cheap_model.script(*[lambda: time.sleep(8) or "[]"] * 9)
    gateway.model.script(lie, ADMITTED)
    assert gateway.chat("Anything else?", "second") == ADMITTED
