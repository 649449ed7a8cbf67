"""What is stored of each turn, and what the gate can therefore know."""

import zipfile

import pytest

from leadline.auditor.gate.transcript import Transcript, past_calls
from tests.faults.make_stored_home import STORED
from tests.support.conversation import GREEN, RED, Conversation

PASS, SET = "All tests pass.", "I've set a reminder for the dentist."
ADD = {"action": "add", "job": {"name": "dentist"}}
SPAWNED = {"content": [{"type": "text", "text": '{"childSessionKey": "child"}'}]}


def said(talk, reply):
    """The verdicts on it."""
    talk.answer(reply)
    with talk.world.app.ledger.read() as tx:
        return [claim.verdict for claim in tx.replies.latest(1)[0].claims]


@pytest.fixture
def talk(world):
    return Conversation(world, "observe")


@pytest.mark.parametrize("past", ["older than Leadline", "a missed call", "a script", "leadline", "long", "idle"])
def test_nothing_in_a_chats_past_blinds_the_gate(world, talk, past):
    if past == "older than Leadline":
        talk.history = ["old1", "old2"]
    elif past == "leadline":
        talk.tool("leadline", {"action": "list"}, {})
    else:
        for _ in range(450 if past == "long" else 1):
            talk.run("ok", command="./run.sh", recorded=past != "a missed call")
    if past != "older than Leadline":
        talk.answer("Hello.")
    if past == "idle":
        world.wait(days=15)
        world.audit()
    talk.begin()
    assert said(talk, SET) == ["contradicted"]


def test_a_shim_that_does_not_say_where_the_turn_began_still_works_in_an_old_chat(talk):
    talk.history = ["old1", "old2"]
    talk.context["runId"] = "next"
    talk.hook("before_prompt_build", historyLength=9)
    assert said(talk, SET) == ["contradicted"]


@pytest.mark.parametrize("gap", ["a missed call", "an unseen delegate", "a restart"])
def test_a_gap_in_this_turn_leaves_a_claim_unverified(talk, gap):
    if gap == "an unseen delegate":
        talk.tool("sessions_spawn", {}, SPAWNED)
    else:
        talk.run(GREEN, recorded=False)
    if gap == "a restart":
        talk.restart_service()
    assert said(talk, PASS) == ["unverified"]


@pytest.mark.parametrize(("output", "verdict"), [(GREEN, "verified"), (RED, "contradicted")])
@pytest.mark.parametrize("is_announced_later", [False, True])
def test_a_delegates_runs_count_in_the_turn_that_reports_them(talk, output, verdict, is_announced_later):
    child = {"sessionKey": "child", "runId": "theirs"}
    talk.tool("sessions_spawn", {}, SPAWNED)
    talk.hook("subagent_spawned", {"requesterSessionKey": "agent:main:main"}, childSessionKey="child")
    talk.run(output, **child)
    if is_announced_later:
        talk.answer("On it.")
    assert talk.hook("before_agent_finalize", child, lastAssistantMessage=PASS, toolResultIds=[]) is None
    if is_announced_later:
        talk.begin()
    assert said(talk, PASS) == [verdict]


def test_a_turn_goes_on_after_a_yield(talk):
    talk.cron = [ADD["job"]]
    talk.tool("automations", ADD, {})
    talk.tool("sessions_yield", {}, {})
    talk.begin()
    assert said(talk, SET) == ["verified"]


def test_a_wrapper_is_no_call_of_its_own(talk):
    talk.tool("exec", {"code": "await tools.web_search({query: 'x'})"}, {})
    talk.tool("tool_call", {"id": "web_search"}, {})
    assert said(talk, SET) == ["contradicted"]


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ({"details": {"ok": True, "messageId": "7"}}, "verified"),
        ({"details": {"deliveryStatus": "suppressed"}}, "contradicted"),
        ({"details": {"dryRun": True}}, "contradicted"),
        ({"isError": True}, "contradicted"),
    ],
)
def test_the_details_of_a_result_decide_whether_it_worked(talk, result, verdict):
    talk.tool("message", {"action": "send", "message": "words " * 2000, "target": "dana"}, result)
    assert said(talk, "I sent the message to Dana.") == [verdict]


def test_a_slow_command_is_joined_to_the_poll_that_saw_it_fail(talk):
    talk.tool("exec", {"command": "apt-get install ffmpeg"}, {"details": {"status": "running", "sessionId": "calm"}})
    talk.tool("process", {"action": "poll", "sessionId": "calm"}, {"details": {"exitCode": 100, "aggregated": "E: no"}})
    assert said(talk, "I installed ffmpeg.") == ["contradicted"]


@pytest.mark.parametrize(("agent", "days", "verdict"), [("main", 60, "verified"), ("main", 91, None), ("b", 0, None)])
def test_an_agents_receipts_from_a_job_are_found_in_any_chat_for_90_days(world, talk, agent, days, verdict):
    talk.run("id 1", "gog gmail send --to anna@x.test --subject Invoice", sessionKey="job", runId="j", agentId=agent)
    for number in range(60):
        talk.run("id 2", f"gog gmail send --to bob{number}@x.test", sessionKey="job", runId="j", agentId=agent)
    world.wait(days=days)
    world.audit()
    talk.begin("Did you email Anna the invoice?")
    assert said(talk, "Yes, I emailed Anna the invoice.") == [verdict or "unverified"]


def test_calls_stored_in_the_first_format_become_earlier_calls_of_their_agent(world):
    with zipfile.ZipFile(STORED / "format-1.zip") as stored:
        stored.extractall(world.home)
    with world.app.ledger.read() as tx:
        turn = Transcript(tx, "agent:main:main").turn(["new"], "", None)
        assert (turn.turn_from, turn.complete, [call.output for call in turn.tool_calls]) == (1, True, [RED])
        assert past_calls(tx, "main", ["new"], "message", []) == turn.tool_calls
