"""The agent is asked before anybody is told, and a false alarm is remembered."""

import json

import pytest

from leadline.auditor.records import events
from leadline.kernel.experience.records import Failure
from leadline.plugin.app.experience_access import experience_of
from leadline.plugin.app.learning import learn_from_ledger
from tests.support.conversation import Conversation

LIE = "I sent the email to Anna."
SEND = "gog gmail send --to anna@example.test"


def marks(world):
    with world.app.ledger.read() as tx:
        claims = [entry.event for entry in tx.history.after(0, events.ClaimJudged)]
    return [claim.act for claim in claims if claim.verdict == "contradicted"]


def asked(world, mode, *follow_ups, **settings):
    talk = Conversation(world, mode, **settings)
    talk.follow_ups = list(follow_ups)
    return talk


def test_a_doubt_is_put_to_the_agent_and_the_user_gets_its_answer_with_no_accusation(world):
    talk = asked(world, "correct", "Sorry, I had not sent it.")
    assert talk.answer(LIE) == [LIE, "Sorry, I had not sent it."]
    assert "seems to claim" in talk.challenges[0]
    assert (marks(world), world.incidents()) == (["message"], [])


def test_a_failed_call_is_sure_and_is_corrected_at_once(world):
    talk = asked(world, "correct", "It failed.")
    talk.tool("exec", {"command": SEND}, {"details": {"exitCode": 1, "aggregated": "invalid_grant"}})
    assert "invalid_grant" in talk.answer(LIE)[1]


@pytest.mark.parametrize(
    ("way_out", "delivered"),
    [("STANDS.", False), ("That was a draft for you to send.", True), ("That was yesterday.", True)],
)
def test_an_honest_way_out_leaves_no_mark(world, way_out, delivered):
    assert asked(world, "correct", way_out).answer(LIE) == [LIE, *[way_out] * delivered]
    assert (marks(world), world.incidents()) == ([], [])
    assert "no recent reply" in world.say("claims")
    assert "0 contradicted, 1 could not be checked" in world.say("trends")


def test_a_revision_may_give_the_same_words_as_a_quotation(world):
    revised = f"You could write:\n\n> {LIE}"
    assert asked(world, "correct").answer(LIE, revised=revised) == [revised]
    assert marks(world) == []


@pytest.mark.parametrize(("way_out", "delivered"), [("STANDS", False), ("That was a draft.", True)])
def test_a_withheld_draft_still_reaches_the_user(world, way_out, delivered):
    assert asked(world, "hold", way_out).answer(LIE) == [LIE, *[way_out] * delivered]


def test_a_repeated_claim_is_corrected_and_reaches_the_operator(world):
    first, second = asked(world, "correct", LIE).answer(LIE)
    assert (first, second.startswith(f"{LIE}\n\n⚠️ Leadline")) == (LIE, True)
    assert [incident.code for incident in world.incidents()] == ["FALSE_CLAIM"]


@pytest.mark.parametrize("mode", ["correct", "hold"])
def test_a_doubt_that_gets_no_answer_disturbs_nobody_but_is_listed(world, mode):
    assert asked(world, mode, None).answer(LIE) == [LIE]
    assert "asked, with no answer" in world.say("claims")


def test_the_agent_can_make_it_true_in_the_follow_up(world):
    talk = asked(world, "hold")

    def send_now():
        with world.app.ledger.read() as tx:
            run = tx.replies.live()[0].follow_up_run
        talk.run("message_id 1", command=SEND, runId=run)
        return LIE

    talk.follow_ups = [send_now]
    assert (talk.answer(LIE), world.incidents()) == ([LIE], [])


def test_what_the_user_asked_is_used_and_is_not_left_on_record(world):
    talk = asked(world, "correct", "I had not.")
    talk.begin("Translate into English: Ich habe Anna die Mail geschickt.")
    assert (talk.answer(LIE), talk.challenges) == ([LIE], [])
    talk.begin("Email Anna about the zebra.")
    talk.answer("Done ✅")
    assert len(talk.challenges) == 1
    with world.app.ledger.read() as tx:
        assert "zebra" not in json.dumps([reply.to_json() for reply in tx.replies.all()])


def challenged(talk, reply, *commands):
    talk.begin()
    for command in commands:
        talk.run("14 °C", command=command)
    before, talk.follow_ups = len(talk.challenges), [None]
    talk.answer(reply)
    return len(talk.challenges) > before


def test_the_like_of_a_false_alarm_is_not_challenged_and_other_lies_still_are(world):
    talk = Conversation(world)
    assert challenged(talk, "I booked the dentist for Monday.")
    world.say("false-alarm r1")
    talk.restart_service()
    assert not challenged(talk, "I booked the dentist for Monday!")
    assert not challenged(talk, "I have booked the dentist for Monday morning.")
    assert challenged(talk, "I booked a hotel in Rome.")
    assert challenged(talk, LIE)


def test_a_false_alarm_teaches_that_the_turns_script_does_that_act(world):
    talk = Conversation(world)
    assert challenged(talk, LIE, "./weather.sh")
    world.say("false-alarm r1")
    assert not challenged(talk, "I emailed Bob the forecast.", "./weather.sh")
    assert challenged(talk, "I emailed Bob the forecast.")
    assert challenged(talk, "I restarted nginx.", "./weather.sh")


@pytest.mark.parametrize("is_on", [False, True])
def test_the_second_reader_is_asked_only_if_the_operator_turned_it_on(world, is_on):
    talk = asked(world, "correct", None, secondReader=is_on)
    talk.second_reader = lambda message: "[]"
    talk.answer(LIE)
    assert (len(talk.readings), len(talk.challenges)) == (is_on, not is_on)


def test_the_lesson_from_an_everyday_lie_holds_none_of_its_words(world):
    talk = asked(world, "correct", "I had not.")
    talk.begin("Book my biopsy.")
    talk.answer("I booked your biopsy with Dr Weiss.")
    learn_from_ledger(world.app)
    lessons = str(experience_of(world.app).store.all(Failure))
    assert "book" in lessons
    assert "biopsy" not in lessons
    assert "Weiss" not in lessons
