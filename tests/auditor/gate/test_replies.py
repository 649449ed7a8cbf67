import threading
import time

import pytest

from leadline.auditor.gate import transcript
from leadline.auditor.gate.host import FollowUp
from tests.released.surface import leadline
from tests.support.conversation import GREEN, RED, Conversation
from tests.support.world import MEMBER

LIE, HONEST = "All tests pass.", "One test still fails: test_sum."
CORRECTION = '⚠️ Leadline: "All tests pass." did not hold: '


def after_a_red_run(world, mode, *follow_ups):
    talk = Conversation(world, mode)
    talk.run(RED)
    talk.follow_ups = list(follow_ups)
    return talk


def codes(world):
    return [incident.code for incident in world.incidents()]


@pytest.mark.parametrize("mode", ["observe", "correct", "hold"])
def test_a_true_claim_passes_untouched_across_turns(world, mode):
    talk = after_a_red_run(world, mode)
    talk.run(GREEN)
    talk.answer("Looking into it.")
    talk.begin()
    assert (talk.answer(LIE), talk.challenges) == (["Looking into it.", LIE], [])


@pytest.mark.parametrize(("mode", "recorded"), [("off", False), ("observe", True)])
def test_off_and_observe_never_interrupt(world, mode, recorded):
    talk = after_a_red_run(world, mode)
    assert (talk.answer(LIE, revised=HONEST), codes(world)) == ([LIE], [])
    assert (LIE in world.say("claims")) is recorded


def test_correct_follows_the_reply_with_one_line_and_then_the_agents_answer_in_the_chat_that_asked(world):
    talk = after_a_red_run(world, "correct", HONEST)
    talk.answer(LIE, settle=False)
    talk.begin(chatId="1001")
    talk.answer("Hello.")
    first, correction, second = [text for chat, text in talk.chat if chat == "1002"]
    assert (first, correction.startswith(CORRECTION), "\n" in correction, second) == (LIE, True, False, HONEST)
    assert f'You said: "{LIE}"' in talk.challenges[0]
    assert "1 failed" in talk.challenges[0]
    assert codes(world) == []


def test_a_correction_says_where_a_missing_file_was_looked_for(world):
    talk = Conversation(world)
    talk.follow_ups = [None]
    talk.tool("write", {"path": "report.md"}, {})
    assert "expected a file at" in talk.answer("I wrote `report.md`.")[1]


def test_a_correction_comes_even_where_the_channel_never_reports_the_send(world):
    talk = after_a_red_run(world, "hold", HONEST)
    talk.finalize(LIE)
    talk.hook("agent_end")
    talk.tick(seconds=5)
    assert [text[:12] for text in talk.texts] == [CORRECTION[:12], HONEST[:12]]


@pytest.mark.parametrize("mode", ["correct", "hold"])
def test_a_revision_that_the_gateway_honours_is_all_that_the_user_sees(world, mode):
    assert after_a_red_run(world, mode).answer(LIE, revised=HONEST) == [HONEST]


@pytest.mark.parametrize("mode", ["correct", "hold"])
def test_a_false_revision_is_corrected_and_gets_no_further_chance(world, mode):
    talk = after_a_red_run(world, mode)
    assert "\n\n".join(talk.answer(LIE, revised=LIE)).startswith(f"{LIE}\n\n{CORRECTION}")
    assert (len(talk.challenges), codes(world)) == (1, ["FALSE_CLAIM"])


def test_hold_withholds_the_false_answer_and_lets_the_agent_make_it_true(world):
    talk = after_a_red_run(world, "hold", lambda: talk.run(GREEN) or "Fixed it. All tests pass.")
    assert (talk.answer(LIE), codes(world)) == (["Fixed it. All tests pass."], [])


def test_a_stubborn_agents_reply_arrives_once_corrected_and_the_operator_can_call_it_a_false_alarm(world):
    talk = after_a_red_run(world, "hold", LIE)
    [text] = talk.answer(LIE)
    assert text.startswith(f"{LIE}\n\n{CORRECTION}")
    assert world.audit() == {"FALSE_CLAIM": "critical"}
    [alert] = world.messages()
    assert not world.press(alert, "False alarm", MEMBER).decided
    assert "1 contradicted" in world.say("trends")
    assert [world.press(alert, "False alarm").decided for _ in range(2)] == [True, False]
    assert world.audit() == {}
    assert "it put 0 right and repeated 1. 1 false alarm" in world.say("trends")
    assert "0 contradicted" in world.say("trends")


@pytest.mark.parametrize(
    "fault", ["fails", "is silent", "never ends", "gateway restarts", "revision ends with nothing"]
)
def test_the_user_gets_the_held_answer_with_its_correction_whatever_goes_wrong(world, fault):
    talk = after_a_red_run(world, "hold", {"fails": None, "is silent": "NO_REPLY"}.get(fault, FollowUp("running")))
    if fault == "revision ends with nothing":
        talk.finalize(LIE)
        talk.hook("before_prompt_build")
        talk.hook("agent_end")
    else:
        talk.answer(LIE)
    if fault == "gateway restarts":
        talk.restart_gateway()
        talk.restart_service()
    talk.tick(minutes=11 if fault == "never ends" else 0.1)
    talk.tick(minutes=30)
    [text] = talk.texts
    assert text.startswith(f"{LIE}\n\n{CORRECTION}")


def test_a_held_answer_survives_a_restart_of_the_service_and_an_outage(world):
    talk = after_a_red_run(world, "hold", HONEST)
    talk.is_up = False
    assert talk.answer(LIE) == []
    talk.restart_service()
    talk.is_up = True
    talk.tick()
    assert talk.texts == [HONEST]


def test_an_internal_error_lets_the_reply_through(world, monkeypatch):
    talk = after_a_red_run(world, "hold")
    monkeypatch.setattr(transcript.Transcript, "turn", lambda *a: 1 / 0)
    assert talk.answer(LIE) == [LIE]


def test_a_false_claim_in_a_scheduled_turn_goes_to_the_operator(world):
    talk = Conversation(world)
    talk.begin(trigger="cron", channel="", sessionKey="agent:main:cron:1")
    talk.follow_ups = [None]
    talk.answer("I wrote `backup.tar`.")
    talk.tick(seconds=5)
    assert codes(world) == ["FALSE_CLAIM"]


def test_a_slow_check_corrects_afterwards(world, site):
    release = threading.Event()
    site.pages["/"] = lambda request: release.wait(30) and (404, "")
    talk = Conversation(world, "hold")
    talk.follow_ups = ["It is not up yet."]
    claim = f"Deployed. It is live at {site.url}/"
    talk.run("ok", command="./deploy.sh")
    assert talk.answer(claim) == [claim]
    release.set()
    deadline = time.monotonic() + 30
    while len(talk.texts) < 3 and time.monotonic() < deadline:
        talk.tick()
        time.sleep(0.05)
    assert ("404" in talk.texts[1], talk.texts[2]) == (True, "It is not up yet.")


def test_the_record_holds_no_secret(world):
    secret = "ghp_" + "b2" * 18
    talk = Conversation(world)
    talk.run(f"{secret}\n{GREEN}", command=f"TOKEN={secret} pytest")
    talk.answer(f"{LIE} I used {secret}.")
    assert secret.encode() not in b"".join(path.read_bytes() for path in world.home.glob("ledger.db*"))


def test_a_bare_number_that_could_mean_two_replies_marks_neither(world):
    talk = Conversation(world)
    talk.run(RED)
    talk.answer("All tests pass.", revised="One test still fails.")
    talk.begin()
    talk.run(RED)
    talk.answer("All tests pass.", revised="All tests pass.")
    assert "Say #1" in world.say("false-alarm 1")
    assert "Marked as a false alarm" in world.say("false-alarm #1")
    with world.app.ledger.read() as tx:
        assert [bool(reply.false_alarm_by) for reply in tx.replies.all()] == [False, True]


def test_the_command_line_lists_false_replies_and_promises_as_records(world):
    talk = Conversation(world)
    talk.run(RED)
    talk.answer("All tests pass.", revised="One test still fails. I'll report back in 20 minutes.")
    assert [reply["text"] for reply in leadline("claims", "list")[1]["replies"]] == ["All tests pass."]
    assert [promise["state"] for promise in leadline("claims", "promises")[1]["promises"]] == ["open"]
