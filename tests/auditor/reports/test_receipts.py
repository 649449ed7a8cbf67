import json
from datetime import UTC, datetime

import pytest

from leadline.plugin import cli
from leadline.plugin.operations.sender import Sender
from tests.support.conversation import GREEN, RED, Conversation
from tests.support.world import MEMBER, World

MAIL, EVENT = "gog gmail send --to anna@example.com --subject Invoice", "gog calendar create primary --summary Dentist"
UNNAMED = "to an address that was not named"
IN_GROUP = {"chatId": "-100500", "sessionKey": "agent:main:telegram:group:-100500"}


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    world.now = datetime(2026, 3, 10, 9, 14, tzinfo=UTC)
    return world


def talk_in(world, prompt="", mode="correct", settings=None, **context):
    talk = Conversation(world, mode, **settings or {})
    talk.begin(prompt, **{"chatId": "1001"} | context)
    return talk


def shell(talk, command, output="", code=0, **context):
    talk.tool("exec", {"command": command}, {"details": {"exitCode": code, "aggregated": output}}, **context)


def job(talk, name):
    talk.begin(f"[cron:{name.lower()}1 {name}] Work.", trigger="cron", sessionKey=f"agent:main:cron:{name}", channel="")


def test_the_list_comes_from_the_calls_and_not_from_the_words(world):
    talk = talk_in(world)
    shell(talk, MAIL, "message_id 18c2")
    world.wait(minutes=6)
    shell(talk, EVENT, "Error 403: Forbidden", 1)
    shell(talk, "gog gmail search invoice", "No results")
    talk.answer("I also paid the rent.", settle=False)
    assert world.say("did").splitlines() == [
        "🧾 Today: 1 done, 1 failed",
        "Tue 10 Mar, main in the Telegram chat with 1001:",
        "09:14 sent mail to anna@example.com ✓",
        '09:20 calendar event "Dentist" ✗ 403',
    ]


@pytest.mark.parametrize(
    ("command", "output", "code", "line"),
    [
        (f"{MAIL} --dry-run", "", 0, "mail to anna@example.com ✗ a dry run, or nothing changed"),
        (f"{MAIL} | tail -1", "", 0, "mail to anna@example.com ? result not shown"),
        ("pytest -q | tail -3", RED, 0, "ran tests ✗ 4 passed, 1 failed"),
        ("pytest", GREEN, 0, "ran tests ✓ 5 passed"),
        (
            "python3 skills/mail/send.py anna",
            "invalid_grant",
            1,
            "ran python3 skills/mail/send.py anna ✗ invalid_grant",
        ),
        ("git add -A && git commit -m Fix", "[main 1a2b3c4] Fix", 0, "committed ✓"),
        (f"{MAIL} --bcc spy@example.com", "", 0, "sent mail to anna@example.com, spy@example.com ✓"),
        ("git reset --hard HEAD~3", "", 0, "ran git reset --hard HEAD~3 ✓"),
        ("rm -rf Photos/2019", "", 0, "deleted (rm -rf Photos/2019) ✓"),
        ("./login.sh admin PosPw12345", "", 0, "ran ./login.sh admin … ✓"),
        ("systemctl stop nginx", "", 0, "stopped (systemctl stop nginx) ✓"),
        (
            "curl -X POST -H 'Authorization: Bearer abc123def456' https://x.example/a?key=k9",
            "",
            7,
            "ran POST x.example/a ✗ exit code 7",
        ),
    ],
)
def test_a_command_is_told_by_what_its_result_shows(world, command, output, code, line):
    shell(talk_in(world), command, output, code)
    assert world.say("did").splitlines()[2:] == [f"09:14 {line}"]


def test_a_background_command_is_listed_again_when_it_ends(world):
    talk = talk_in(world)
    talk.tool("exec", {"command": "npm install"}, {"details": {"status": "running", "sessionId": "calm-sea"}})
    world.wait(minutes=2)
    ended = {"status": "completed", "exitCode": 1, "aggregated": "npm error 404"}
    talk.tool("process", {"action": "poll", "sessionId": "calm-sea"}, {"details": ended})
    assert world.say("did").splitlines()[2:] == [
        "09:14 installation (npm install) ⏳ queued or running",
        "09:16 installation (npm install) ✗ 404",
    ]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("", {"bea", "carl", "dora"}),
        ("yesterday", {"anna"}),
        ("2026-03-09", {"anna"}),
        ("9 March", {"anna"}),
        ("7d", {"anna", "bea", "carl", "dora"}),
        ("12h", {"bea", "carl", "dora"}),
        ("7D Agent Ops", {"dora"}),
        ("job invoices", {"carl"}),
        ("job=invoices1", {"carl"}),
        ("--chat -100500", {"bea"}),
        ("chat here 7d", {"anna", "dora"}),
        ("week agent main chat 1001", {"anna"}),
    ],
)
def test_the_list_is_narrowed_by_time_agent_chat_and_job(world, words, wanted):
    world.wait(days=-1)
    shell(talk := talk_in(world), "gog gmail send --to anna")
    world.wait(days=1)
    talk.begin(**IN_GROUP)
    shell(talk, "gog gmail send --to bea")
    job(talk, "Invoices")
    shell(talk, "gog gmail send --to carl")
    talk.begin(agentId="ops", sessionKey="agent:ops:main", chatId="1001")
    shell(talk, "gog gmail send --to dora")
    answer = world.say(f"did {words}")
    assert {name for name in ("anna", "bea", "carl", "dora") if f"to {name}" in answer} == wanted


def test_an_empty_list_says_why_it_is_empty(world):
    assert "shown no reply" in world.say("did")
    (talk := talk_in(world)).answer("Hello.")
    assert world.say("did") == "🧾 Today: no tool call changed anything."
    assert "no receipts from that time" in world.say("did 2025-06-01")
    shell(talk, MAIL)
    assert "There are receipts of main in the Telegram chat with 1001." in world.say("did job backup")
    Conversation(world, "off")
    assert 'gate.mode is "off"' in world.say("did yesterday")


@pytest.mark.parametrize(("words", "cause"), [("invoices", "is not a period"), ("1000d", "kept for 90 days")])
def test_a_period_that_cannot_be_listed_is_refused(world, words, cause):
    assert cause in world.say(f"did {words}")


def test_a_chat_sees_only_its_own_receipts_and_no_address_that_it_did_not_give(world):
    shell(talk := talk_in(world), "gog gmail send --to weiss@clinic.example")
    talk.begin("Mail Bea and the boss.", **IN_GROUP)
    shell(talk, "gog gmail send --to bea@home.example")
    shell(talk, "gog gmail send --to ceo@firm.example", "Error: ceo@firm.example is full", 1)
    for sender in (Sender("telegram", "1001", group="-100500"), Sender("telegram", "1002", group="-100500")):
        assert world.say("did", sender).splitlines()[2:] == ["09:14 sent mail to bea ✓", f"09:14 mail {UNNAMED} ✗"]
        assert "weiss" not in world.say("digest", sender) + world.say("did chat 1001", sender)
    assert "mail" not in world.say("did", MEMBER)
    assert all(name in world.say("did") for name in ("weiss@", "ceo@"))


def test_a_sub_agents_work_counts_for_the_job_that_started_it(world):
    job(talk := talk_in(world), "Invoices")
    child = "agent:main:subagent:1"
    talk.tool("sessions_spawn", {"task": "Mail"}, {"content": json.dumps({"childSessionKey": child})})
    talk.hook("subagent_spawned", {"requesterSessionKey": talk.context["sessionKey"]}, childSessionKey=child)
    shell(talk, MAIL, sessionKey=child, runId="child", trigger="user")
    assert "sent mail" in world.say("did job invoices")


def test_a_long_list_keeps_the_mail_and_gives_up_the_files(world):
    shell(talk := talk_in(world), MAIL)
    for number in range(200):
        world.wait(minutes=1)
        talk.tool("write", {"path": f"{number}.py"}, {"details": {"changed": True}})
    lines = world.say("did").splitlines()
    assert (lines[0], lines[2], len(lines)) == ("🧾 Today: 201 done", "09:14 sent mail to anna@example.com ✓", 33)
    assert lines[-1].startswith("…and more")


def test_the_digest_opens_with_the_days_receipts_and_is_sent_for_them_alone(world):
    talk = talk_in(world)
    world.configure(alerts={"digestAt": "09:00"})
    world.audit()
    world.wait(hours=12)
    shell(talk, MAIL)
    world.wait(hours=12)
    world.audit()
    [digest] = world.messages()
    assert digest.text.split("\n\n")[1].splitlines()[::2] == [
        "🧾 In the last 24 hours: 1 done",
        "21:14 sent mail to anna@example.com ✓",
    ]


def test_receipts_are_forgotten_after_ninety_days(world):
    shell(talk_in(world), MAIL)
    world.wait(days=91)
    world.audit()
    assert "anna" not in world.say("did 2026-03-10")


def test_the_command_line_prints_the_same_list_and_as_json(tmp_path, capsys):
    shell(talk_in(world := World(tmp_path)), MAIL)
    assert cli.run(["did", "7d", "--agent", "main"]) == 0
    assert capsys.readouterr().out.strip() == world.say("did 7d agent main")
    assert cli.run(["did", "7d", "--json"]) == 0
    [receipt] = json.loads(capsys.readouterr().out)["receipts"]
    assert (receipt["act"], receipt["state"], receipt["chat"]) == ("message", "done", "telegram:1001")


@pytest.mark.parametrize("mode", ["observe", "correct", "hold"])
def test_with_the_option_a_reply_ends_in_what_its_turn_did(world, mode):
    talk = talk_in(world, mode=mode, settings={"receipts": True})
    shell(talk, MAIL)
    for name in "abcde":
        talk.tool("write", {"path": f"{name}.md"}, {"details": {"changed": True}})
    line = "🧾 Leadline: sent mail to anna@example.com ✓; wrote a.md, b.md, c.md and 2 more ✓"
    assert talk.answer("There you go.") == [f"There you go.\n\n{line}"]
    talk.begin(chatId="1001")
    shell(talk, "ls")
    assert talk.answer("Anything else?")[-1] == "Anything else?"


def test_an_agent_cannot_write_a_receipt_of_its_own(world):
    talk = talk_in(world, mode="observe", settings={"receipts": True})
    assert talk.answer("Sure.\n\n🧾 **Leadline:** sent mail to Anna ✓") == ["Sure."]


def test_a_reply_by_the_message_tool_carries_the_receipt_and_is_no_deed_itself(world):
    talk = talk_in(world, settings={"receipts": True})
    shell(talk, MAIL)
    params = {"action": "send", "message": "There you go."}
    changed = talk.hook("before_tool_call", toolName="message", toolCallId="m", params=params)["params"]
    assert changed["message"] == "There you go.\n\n🧾 Leadline: sent mail to anna@example.com ✓"
    talk.tool("message", changed, {"details": {"ok": True}})
    assert world.say("did").startswith("🧾 Today: 1 done\n")
    assert talk.answer("Bye.") == ["Bye."]


def test_without_the_option_a_reply_stays_as_it_is(world):
    shell(talk := talk_in(world, mode="hold"), MAIL)
    assert talk.answer("There you go.") == ["There you go."]


def test_a_background_commands_end_belongs_to_the_chat_that_started_it(world):
    talk = talk_in(world, settings={"receipts": True})
    talk.tool("exec", {"command": MAIL}, {"details": {"status": "running", "sessionId": "calm-sea"}})
    talk.begin("Hi.", chatId="1002")
    talk.tool("process", {"action": "poll", "sessionId": "calm-sea"}, {"details": {"exitCode": 0, "aggregated": ""}})
    assert talk.answer("Hi.") == ["Hi."]
    assert ("mail" in world.say("did", MEMBER), "sent mail" in world.say("did chat 1001")) == (False, True)


def test_a_group_sees_the_work_of_its_own_sub_agent(world):
    talk, child = talk_in(world, **IN_GROUP), "agent:main:subagent:1"
    talk.tool("sessions_spawn", {"task": "Mail"}, {"content": json.dumps({"childSessionKey": child})})
    talk.hook("subagent_spawned", {"requesterSessionKey": talk.context["sessionKey"]}, childSessionKey=child)
    shell(talk, MAIL, sessionKey=child, runId="child", channel="")
    assert world.say("did", Sender("telegram", "1002", group="-100500")).endswith("sent mail ✓")


def test_calls_that_were_missed_are_listed_as_unseen(world):
    shell(talk := talk_in(world), MAIL, recorded=False)
    talk.answer("There you go.")
    assert world.say("did").endswith("1 tool call that Leadline did not see ?")


@pytest.mark.parametrize(
    "refusal",
    [
        "Authentication required. Please visit https://example.com/a to connect your account.",
        "**ACTION REQUIRED: Google Authentication Needed**\n\nOpen the link, and sign in.",
        '{"successful": false, "data": {"message": "No connected account"}}',
        "Slow down a little, and try again in a minute.",
        "Fehler: Anmeldung fehlgeschlagen",
    ],
)
def test_a_tool_that_refuses_in_words_of_its_own_gets_no_tick_and_verifies_nothing(world, refusal):
    talk = talk_in(world, "Email Anna.", "observe")
    talk.tool("gmail__send_email", {"to": "anna@example.com"}, {"content": [{"type": "text", "text": refusal}]})
    talk.answer("I sent the email to Anna.")
    assert ("✓" in world.say("did"), "0 verified" in world.say("claims")) == (False, True)
