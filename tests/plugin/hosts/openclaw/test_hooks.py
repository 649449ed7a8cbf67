"""The ways in which the gateway makes a reply, by events shaped as its source shapes them."""

import json

import pytest

from leadline.plugin.hosts.openclaw.turns import TurnContext
from tests.support.conversation import GREEN, RED, Conversation

LIE, SENT = "All tests pass.", "I sent the email to Anna."
SEND = {"command": "himalaya message send --to anna@example.com"}


@pytest.fixture
def talk(world):
    return Conversation(world)


def verdicts(world):
    with world.app.ledger.read() as tx:
        return [claim.verdict for reply in tx.replies.latest(9) for claim in reply.claims]


def say_by_tool(talk, text, call_id, **params):
    params = {"action": "send", "message": text, **params}
    return talk.hook("before_tool_call", toolName="message", toolCallId=call_id, params=params, toolResultIds=[])


@pytest.mark.parametrize(
    ("wrapper", "params"),
    [("exec", {"code": "await mail()"}), ("wait", {"runId": "r"}), ("tool_search_code", {"code": "x"})],
)
def test_a_wrapper_excuses_nothing(talk, world, wrapper, params):
    talk.tool("exec", SEND, {"details": {"exitCode": 1, "aggregated": "invalid_grant"}})
    talk.tool(wrapper, params, {"content": [{"type": "text", "text": "ok"}], "details": {"status": "completed"}})
    assert talk.finalize(SENT)["action"] == "revise"


def test_a_false_message_is_refused_once_and_a_repeat_goes_out_to_be_corrected(talk, world):
    talk.run(RED)
    assert "Send your answer with this tool again" in say_by_tool(talk, LIE, "m1")["blockReason"]
    assert say_by_tool(talk, LIE, "m2") is None
    talk.deliver(LIE)
    talk.tick()
    assert (["did not hold" in text for text in talk.texts], len(world.incidents())) == ([True], 1)


def test_a_hook_that_fires_twice_for_one_message_counts_once(talk, world):
    talk.run(GREEN)
    assert [say_by_tool(talk, LIE, "m1") for _ in range(2)] == [None, None]
    assert verdicts(world) == ["verified"]


def test_what_is_written_to_a_third_person_is_no_report(talk, world):
    assert say_by_tool(talk, "I paid the deposit.", "m1", channel="whatsapp", target="+15550100") is None
    assert verdicts(world) == []


def test_a_closing_text_that_nobody_sees_is_not_corrected_unless_it_is_delivered_after_all(talk, world):
    talk.begin("Delivery: Final assistant text is not automatically delivered in this run.\n\nFix it")
    talk.run(RED)
    assert talk.finalize(LIE) is None
    talk.hook("agent_end")
    talk.tick(minutes=1)
    assert (talk.chat, verdicts(world)) == ([], [])
    talk.follow_ups = [None]
    talk.deliver(LIE)
    talk.tick()
    assert "did not hold" in talk.texts[0]


@pytest.fixture
def on_claude_cli(private_state, world):
    (private_state / "openclaw.json").write_text(json.dumps({"agents": {"defaults": {"model": "claude-cli/opus"}}}))
    return Conversation(world)


@pytest.mark.parametrize(
    ("ending", "verdict", "said"),
    [
        ({"result": "Message successfully sent!"}, "verified", []),
        ({"result": [{"type": "text", "text": "Message successfully sent!"}]}, "verified", []),
        ({"result": "Exit code 1\ninvalid_grant", "error": "CLI tool execution failed"}, "contradicted", ["⚠️", "It"]),
    ],
)
def test_a_runner_with_no_finalize_hook_is_judged_afterwards(on_claude_cli, world, ending, verdict, said):
    talk = on_claude_cli
    talk.follow_ups = ["It failed."]
    talk.hook("after_tool_call", toolName="exec", toolCallId="c1", params=SEND, **ending)
    talk.hook("llm_output", lastAssistantMessage=SENT, toolResultIds=["c1"])
    talk.deliver(SENT)
    talk.tick()
    assert (verdicts(world), [text[:2] for text in talk.texts]) == ([verdict], said)


@pytest.mark.parametrize(
    ("tool", "event", "verdict"),
    [
        ("exec", {"params": SEND, "result": "", "ending": {"exitCode": 0}}, "verified"),
        ("exec", {"params": SEND, "result": "", "ending": {"exitCode": 1, "isError": True}}, "contradicted"),
        ("exec", {"params": SEND, "result": ""}, "unverified"),
        ("gmail__send_email", {"params": {"to": "anna"}, "result": {"content": [], "isError": True}}, "contradicted"),
    ],
)
def test_the_bare_results_of_codex_are_read_with_their_ending(talk, world, tool, event, verdict):
    talk.hook("after_tool_call", toolName=tool, toolCallId="c1", **event)
    talk.hook("before_agent_finalize", lastAssistantMessage=SENT, toolResultIds=["c1"])
    assert verdicts(world) == [verdict]


@pytest.mark.parametrize(("is_bound", "judged"), [(True, ["contradicted"]), (False, [])])
def test_a_sub_agent_is_judged_when_it_speaks_to_the_user(talk, world, is_bound, judged):
    child = "agent:main:subagent:7"
    talk.hook(
        "subagent_spawned", {"requesterSessionKey": "agent:main:main"}, childSessionKey=child, threadRequested=is_bound
    )
    talk.begin(sessionKey=child)
    talk.run(RED)
    talk.finalize(LIE)
    assert verdicts(world) == judged


@pytest.mark.parametrize(
    ("context", "to", "thread"),
    [
        ({"channel": "telegram", "chatId": "-100:topic:7"}, "-100:topic:7", None),
        ({"channel": "telegram", "chatId": "1001", "sessionKey": "agent:main:main:thread:1001:42"}, "1001", "42"),
        ({"channel": "slack", "chatId": "c0abc:thread:1712.5"}, "c0abc", "1712.5"),
        (
            {
                "channel": "slack",
                "chatId": "C0ABC",
                "route": {"channel": "slack", "to": "channel:C0ABC", "threadId": "1712.5"},
            },
            "channel:C0ABC",
            "1712.5",
        ),
        ({"channel": "discord", "chatId": "123", "route": {"channel": "discord", "to": "user:123"}}, "user:123", None),
        (
            {"channel": "telegram", "chatId": "1002", "route": {"channel": "telegram", "to": "telegram:1001"}},
            "1002",
            None,
        ),
    ],
)
def test_a_correction_keeps_its_thread_and_a_real_address(context, to, thread):
    chat = TurnContext.model_validate(context).chat
    assert (chat.to, chat.thread) == (to, thread)


def test_a_jobs_correction_goes_to_the_address_that_its_report_reached(talk):
    talk.begin(trigger="cron", channel="discord", chatId="123", sessionKey="agent:main:cron:j")
    talk.run(RED)
    talk.finalize(LIE)
    talk.deliver(LIE, to="user:123")
    talk.tick()
    assert [(chat.channel, chat.to) for chat in talk.sent_to] == [("discord", "user:123")]


def test_a_heartbeat_in_one_chats_session_is_corrected_in_the_chat_that_it_reports_to(talk):
    talk.begin(trigger="heartbeat", chatId="-100500", sessionKey="agent:main:telegram:group:-100500")
    talk.run(RED)
    talk.finalize(LIE)
    talk.deliver(LIE, to="telegram:1001")
    talk.tick()
    assert [to for to, _ in talk.chat] == ["1001"]
