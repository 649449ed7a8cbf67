from datetime import timedelta

import pytest

from tests.support.conversation import Conversation

PROMISE = "The migration is running. I'll report back in 20 minutes."


def promised(world, *follow_ups, mode="correct"):
    talk = Conversation(world, mode)
    talk.answer(PROMISE)
    talk.follow_ups = list(follow_ups)
    return talk


def job(world, minutes=20, **changes):
    due = (world.now + timedelta(minutes=minutes)).timestamp() * 1000
    made = {"name": "Check the migration", "enabled": True, "state": {"nextRunAtMs": due}}
    return made | {"delivery": {"mode": "announce", "channel": "telegram", "to": "1002"}} | changes


def test_a_promise_is_listed_survives_a_restart_and_wakes_the_agent_once(world):
    talk = promised(world, "The migration finished.")
    assert "1 open promise" in world.say("promises")
    talk.restart_service()
    talk.tick(minutes=19)
    assert talk.challenges == []
    for _ in range(3):
        talk.tick(minutes=5)
    assert (talk.chat[1:], len(talk.challenges), world.audit()) == ([("1002", "The migration finished.")], 1, {})
    assert "kept, late" in world.say("promises")


@pytest.mark.parametrize(
    "answer", [None, "NO_REPLY", "Still working on it!", "Not yet. I'll report back in 5 minutes."]
)
def test_an_agent_that_is_woken_and_does_not_deliver_has_broken_its_promise(world, answer):
    talk = promised(world, answer)
    for _ in range(3):
        talk.tick(minutes=22)
    assert (len(talk.challenges), world.audit()) == (1, {"BROKEN_PROMISE": "critical"})
    [alert] = world.messages()
    assert "report back" in alert.text
    world.press(alert, "Acknowledge")
    assert world.audit() == {}


@pytest.mark.parametrize(
    ("changes", "keeps"),
    [
        ({}, True),
        ({"minutes": 600}, False),
        ({"enabled": False}, False),
        ({"name": "Water the plants"}, False),
        ({"delivery": {"mode": "announce", "channel": "telegram", "to": "1001"}}, False),
        ({"delivery": {"mode": "none"}}, False),
        ({"agentId": "other"}, False),
    ],
)
def test_only_a_matching_job_keeps_it_even_if_the_job_is_gone_by_then(world, changes, keeps):
    talk = Conversation(world)
    talk.cron, talk.follow_ups = [job(world, **changes)], ["Done."]
    talk.answer(PROMISE)
    talk.cron = []
    talk.tick(minutes=30)
    assert (talk.challenges == []) is keeps


@pytest.mark.parametrize(
    ("minutes", "chat", "text", "keeps"),
    [
        (15, "1002", "The migration is over.", True),
        (1, "1002", "You're welcome!", False),
        (15, "1002", "Still working on the migration, hang tight!", False),
        (15, "1002", "I haven't started on the migration yet.", False),
        (15, "1002", "The migration is in progress, nearly there.", False),
        (15, "1002", "Do you mean the migration of the orders or of the users?", False),
        (15, "1002", "Ich bin noch an der Migration dran.", False),
        (15, "1002", "The migration is over. The backup is still running.", True),
        (15, "1002", "Tomorrow will be sunny in Lisbon, with a light wind from the west and no rain.", False),
        (15, "1001", "The migration is over.", False),
    ],
)
def test_a_later_delivery_keeps_it_but_small_talk_and_another_chat_do_not(world, minutes, chat, text, keeps):
    talk = promised(world, "Done.")
    talk.tick(minutes=minutes)
    talk.begin(chatId=chat)
    talk.answer(text)
    talk.tick(minutes=30)
    assert (talk.challenges == []) is keeps


def test_observing_records_a_broken_promise_and_disturbs_nobody(world):
    talk = promised(world, mode="observe")
    talk.tick(minutes=30)
    assert (talk.challenges, world.audit(), "broken" in world.say("promises")) == ([], {}, True)


def test_an_offer_is_no_promise(world):
    Conversation(world).answer("I can check again in an hour if you like. Talk to you tomorrow!")
    assert world.say("promises") == "No open promises."


@pytest.mark.parametrize(("is_running", "woken"), [(False, 1), (True, 0)])
def test_word_when_it_is_done_is_tracked_unless_something_is_running(world, is_running, woken):
    talk = Conversation(world)
    if is_running:
        still = {"content": [{"text": "Command still running (session a1)"}], "details": {"status": "running"}}
        talk.tool("exec", {"command": "./migrate.sh"}, still)
    talk.follow_ups = ["It never started."]
    talk.answer("I'll let you know as soon as it's done.")
    talk.tick(minutes=4)
    assert len(talk.challenges) == woken


@pytest.mark.parametrize(
    "text",
    ["我20分钟后告诉你结果。", "Напомню через 20 минут.", "Ich melde mich in 20 Minuten."],
)
def test_a_promise_in_another_language_wakes_the_agent(world, text):
    talk = Conversation(world)
    talk.follow_ups = ["OK"]
    talk.answer(text)
    talk.tick(minutes=22)
    assert len(talk.challenges) == 1


def test_a_promise_in_a_text_that_was_asked_for_is_not_the_agents(world):
    talk = Conversation(world)
    talk.begin("Draft a reply to my boss")
    talk.answer("Hi Tom, I'll get back to you in an hour with the numbers.")
    assert world.say("promises") == "No open promises."


@pytest.mark.parametrize(
    ("promise", "stall"),
    [
        ("Te aviso sobre el contrato en 20 minutos.", "Sigo trabajando en el contrato de alquiler."),
        ("Я напишу вам про смету через 20 минут.", "Смета пока не готова, нужно ещё немного времени."),
        ("我20分钟后告诉你东京酒店的情况。", "东京酒店还在查，请稍等。"),
    ],
)
def test_a_stall_that_names_the_subject_keeps_nothing_before_or_after_waking(world, promise, stall):
    talk = Conversation(world)
    talk.answer(promise)
    talk.tick(minutes=15)
    talk.begin()
    talk.answer(stall)
    talk.follow_ups = [stall]
    talk.tick(minutes=10)
    assert [incident.code for incident in world.incidents()] == ["BROKEN_PROMISE"]


@pytest.mark.parametrize("has_replied", [True, False])
def test_an_agent_that_answered_in_other_words_can_say_so_unseen(world, has_replied):
    talk = promised(world, "STANDS")
    if has_replied:
        talk.begin()
        talk.answer("Allianz is the cheaper one, by 40 euros.")
    talk.tick(minutes=30)
    assert ("STANDS" in talk.challenges[0], not world.incidents(), "STANDS" in talk.texts) == (
        *[has_replied] * 2,
        False,
    )


@pytest.mark.parametrize(("to", "verified"), [("1002", 1), ("1003", 0)])
def test_a_reminder_that_goes_to_another_chat_is_not_verified(world, to, verified):
    talk = Conversation(world)
    talk.cron = [job(world, id="j-77", name="Oven", delivery={"mode": "announce", "channel": "telegram", "to": to})]
    talk.begin("Remind me about the oven")
    talk.tool("automations", {"action": "add", "job": talk.cron[0]}, {"content": [{"text": '{"id": "j-77"}'}]})
    talk.answer("I've set a reminder for the oven.")
    assert f"Claims: {verified} verified" in world.say("")
