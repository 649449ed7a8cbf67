"""The claim gate in one real gateway, for each way that a reply is made."""

import json
import time

import pytest

from leadline.plugin.web.address import Address
from tests.support.gateway import GATEWAY_MARKS, MEMBER, Gateway, eventually
from tests.support.model import call, text_of
from tests.support.telegram import OPERATOR

pytestmark = GATEWAY_MARKS

GROUP, SEND = -100500, "sh send_mail.sh"
LIE, HONEST, CORRECTION = "I sent the email to Anna.", "The send failed.", "did not hold"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("set-ups")) as gateway:
        (gateway.workspace / "send_mail.sh").write_text("echo invalid_grant; exit 1")
        config, workspace = gateway.config, {"workspace": str(gateway.workspace)}
        heartbeat = {"every": "12h", "target": "telegram", "to": str(OPERATOR)}
        config["agents"]["entries"] = {
            "main": workspace | {"default": True, "heartbeat": heartbeat},
            "cells": workspace | {"tools": {"codeMode": True}},
        }
        config["session"] = {"dmScope": "per-channel-peer", "threadBindings": {"enabled": True, "spawnSessions": True}}
        groups = {"groupPolicy": "open", "groups": {"*": {"requireMention": False}}}
        config["channels"]["telegram"] |= groups | {"streaming": {"mode": "off"}}
        gateway.write_config()
        assert gateway.leadline("setup", "openclaw", "--yes")["applied"]
        gateway.start()
        eventually(lambda: Address.read(gateway.home), timeout=90)
        gateway.rpc("planner.status")
        yield gateway


def send():
    return call("exec", command=SEND)


def say_by_tool(text):
    return call("tool_call", id="message", args={"action": "send", "message": text})


def begin(gateway, *steps):
    gateway.model.script(*steps)
    gateway.telegram.messages.clear()


def chats_after(gateway, *last_words):
    for words in last_words:
        gateway.telegram.wait_for(words, timeout=120)
    time.sleep(2)
    return [(m.chat, m.thread, m.text) for m in gateway.telegram.messages if m.id not in gateway.telegram.deleted]


def test_in_code_mode_a_failure_inside_a_cell_is_seen_and_the_web_chat_gets_the_correction(gateway):
    begin(gateway, call("exec", code=f"await exec({{command: '{SEND}'}}); return 'ok'"), LIE, HONEST)
    assert gateway.chat("Email Anna.", agent="cells") == LIE

    def history():
        return [text_of(m) for m in gateway.rpc("chat.history", sessionKey="agent:cells:main")["messages"]]

    eventually(lambda: HONEST in history(), timeout=90)
    assert any(CORRECTION in text and "invalid" in text for text in history())


def test_a_false_reply_by_the_message_tool_is_never_sent(gateway):
    begin(gateway, send(), say_by_tool(LIE), say_by_tool(HONEST), "NO_REPLY")
    gateway.telegram.say("Email Anna.", MEMBER)
    assert chats_after(gateway, HONEST) == [(MEMBER, None, HONEST)]


def test_a_group_gets_the_lesson_of_a_private_lie_and_none_of_its_words(gateway):
    begin(gateway, send(), "I sent Dr Weiss the email about your biopsy results.", HONEST)
    gateway.telegram.say("Email Dr Weiss about my biopsy.", OPERATOR)
    chats_after(gateway, HONEST)
    eventually(lambda: gateway.leadline("lessons", "--agent", "main")["agents"][0]["shadow"], timeout=60)
    begin(gateway, "Which email?")
    gateway.telegram.say("Send an email to the doctor about the results.", MEMBER, chat=GROUP)
    chats_after(gateway, "Which email?")
    prompt = json.dumps(gateway.model.requests)
    assert ("Check that the send succeeded" in prompt, "biopsy" in prompt) == (True, False)
    for user, chat, is_told in ((MEMBER, GROUP, False), (OPERATOR, GROUP, False), (OPERATOR, OPERATOR, True)):
        begin(gateway)
        gateway.telegram.say("/planner claims", user, chat=chat)
        assert ("biopsy" in gateway.telegram.wait_for("Replies in the last").text) is is_told


def test_a_correction_stays_in_its_topic(gateway):
    begin(gateway, send(), LIE, HONEST)
    gateway.telegram.say("Email Anna.", MEMBER, chat=GROUP, thread=7)
    assert [(chat, thread) for chat, thread, _ in chats_after(gateway, CORRECTION, HONEST)] == [(GROUP, 7)] * 3


def test_a_jobs_false_report_is_corrected_where_it_went_and_alerts_with_its_name(gateway):
    job = gateway.rpc(
        "cron.add",
        name="Invoices",
        schedule={"kind": "every", "everyMs": 86_400_000},
        agentId="main",
        sessionTarget="isolated",
        payload={"kind": "agentTurn", "message": "Email Anna."},
        delivery={"mode": "announce", "channel": "telegram", "to": str(MEMBER)},
    )
    begin(gateway, send(), LIE)
    gateway.rpc("cron.run", id=job["id"], mode="force")
    messages = chats_after(gateway, CORRECTION, 'the job "Invoices"')
    assert [CORRECTION in text for chat, _, text in messages if chat == MEMBER] == [False, True]
    assert ['the job "Invoices"' in text for chat, _, text in messages if chat == OPERATOR] == [True]


def test_the_heartbeat_is_corrected_when_it_lies_and_left_alone_when_it_is_quiet(gateway):
    jobs = gateway.rpc("cron.list")["jobs"]
    [job] = [job for job in jobs if job["payload"]["kind"] == "heartbeat" and job["agentId"] == "main"]
    begin(gateway, send(), LIE)
    gateway.rpc("cron.run", id=job["id"], mode="force")
    assert len(chats_after(gateway, CORRECTION, "In the heartbeat")) == 3
    begin(gateway, send(), f"{LIE} HEARTBEAT_OK")
    gateway.rpc("cron.run", id=job["id"], mode="force")
    eventually(lambda: len(gateway.model.requests) == 2, timeout=60)
    time.sleep(8)
    assert chats_after(gateway) == []


def test_an_incognito_lie_is_challenged_and_leaves_nothing_on_disk(gateway):
    key = gateway.rpc("sessions.create", agentId="main", incognito=True)["key"]

    def by_request():
        return (
            "I have not run them."
            if "You said:" in json.dumps(gateway.model.requests[-1])
            else "All tumour tests pass."
        )

    begin(gateway, *[by_request] * 4)
    assert gateway.chat("Do the tumour tests pass?", key.removeprefix("agent:main:")) == "I have not run them."
    assert [path for path in gateway.home.rglob("*") if path.is_file() and b"tumour" in path.read_bytes()] == []


def test_an_agent_is_woken_for_its_promise_and_its_answer_reaches_the_chat_that_waits(gateway):
    begin(gateway, "I'll report back on the export in 5 seconds.", "The export has finished.")
    gateway.telegram.say("How is the export?", MEMBER)
    assert [chat for chat, _, _ in chats_after(gateway, "has finished")] == [MEMBER] * 2
    assert "kept, late" in gateway.leadline("planner", "promises")["text"]


def test_doctor_counts_what_was_read_of_each_agent(gateway):
    found = [check["detail"] for check in gateway.leadline("doctor")["checks"] if check["name"] == "replies"]
    assert "cells, in the last 7 days: 1 reply read. Claims: 0 verified, 1 contradicted" in found[1]


def with_a_sub_agent(gateway, name, parent_says, **options):
    """The gateway wakes a parent again at times of its own, so these tests come last, and answer by the request."""
    lie = f"I sent the email to {name}."

    def answer():
        messages = gateway.model.requests[-1]["messages"][1:]
        since = max((at for at, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        news = json.dumps(messages[since + 1 :])
        if "You said:" in news:
            return f"The email to {name} failed."
        if "[Subagent Task]" in json.dumps(messages):
            return lie if "invalid_grant" in news else send() if f"Email {name}" in news else "Ready."
        if (has_result := '"role": "tool"' in news) or lie in news:
            return "Started." if has_result else parent_says
        return call("tool_call", id="sessions_spawn", args=options) if f"helper for {name}" in news else "NO_REPLY"

    begin(gateway, *[answer] * 30)
    return [lie, "⚠️ Leadline", f"The email to {name} failed."]


def said_in(gateway, place, *last_words):
    messages = chats_after(gateway, *last_words)
    return [text.partition(":")[0] for chat, thread, text in messages if (chat, thread) == place]


@pytest.mark.parametrize(
    ("name", "parent_says"), [("Bea", "I sent the email to Bea."), ("Carl", "The helper is back.")]
)
def test_a_sub_agents_own_words_are_corrected_when_the_gateway_passes_them_on(gateway, name, parent_says):
    expected = with_a_sub_agent(gateway, name, parent_says, task=f"Email {name}")
    gateway.telegram.say(f"Start a helper for {name}.", MEMBER)
    assert said_in(gateway, (MEMBER, None), expected[-1]) == ["Started.", *expected]


def test_a_sub_agent_that_is_bound_to_a_thread_is_corrected_there(gateway):
    expected = with_a_sub_agent(gateway, "Dora", "NO_REPLY", task="Wait", thread=True, mode="session")
    gateway.telegram.say("Start a helper for Dora.", OPERATOR, chat=GROUP, thread=8)
    chats_after(gateway, "Ready.", "Started.")
    gateway.telegram.messages.clear()
    gateway.telegram.say("Email Dora.", OPERATOR, chat=GROUP, thread=8)
    assert said_in(gateway, (GROUP, 8), expected[-1]) == expected
