import json
import re

from tests.support.conversation import GREEN, RED, Conversation

COUNTS = "4 replies read. Claims: 1 verified, 1 contradicted, 1 could not be checked"


def send_by_script(talk, command="./notify_mail.sh anna"):
    talk.begin("Email Anna")
    talk.run("ok", command)
    talk.answer("I sent Anna the email.")


def test_every_view_has_the_same_counts(world):
    talk = Conversation(world)
    talk.answer("Hello!")
    for output in (GREEN, RED):
        talk.begin()
        talk.run(output)
        talk.answer("All tests pass.", revised="One fails.")
    send_by_script(talk)
    assert [verb for verb in ("", "claims", "digest", "trends") if COUNTS not in world.say(verb)] == []
    assert world.app.coverage()[0].to_json()["summary"].startswith(COUNTS)


def test_the_setting_that_is_named_does_make_the_claim_checkable(world):
    send_by_script(Conversation(world))
    row = json.loads(re.search(r"put (\{.*\}) under gate.effects", world.say(""))[1])
    assert row == {"./notify_mail.sh": "send"}
    send_by_script(Conversation(world, effects=row))
    assert "1 verified" in world.say("")


def test_an_agent_that_speaks_unread_is_called_blind_and_the_digest_comes_for_it(world):
    talk = Conversation(world)
    world.configure(alerts={"digestAt": "9am"})
    world.audit()
    for _ in range(3):
        talk.deliver("Good morning!")
    world.wait(days=1)
    world.audit()
    [digest] = world.messages()
    assert all("shown none of its replies" in text for text in (digest.text, world.say("")))


def test_an_agent_whose_calls_go_unseen_is_called_blind(world):
    talk = Conversation(world)
    for _ in range(3):
        talk.begin()
        talk.run(GREEN, recorded=False)
        talk.answer("All tests pass.")
    assert "misses tool calls of main" in world.say("")


def test_counts_are_of_the_last_seven_days(world):
    Conversation(world).answer("Hello!")
    world.wait(days=7)
    assert "No reply was read in the last 7 days" in world.say("")
